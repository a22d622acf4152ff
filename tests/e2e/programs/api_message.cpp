/* Messages with stacks through the overloads of sonde.hpp, each the last statement of its caller.
 */
#include <sonde.hpp>

extern "C" __attribute__((noinline)) void with_string(const std::string &text)
{
    SONDE_MESSAGE(SONDE_INFO | SONDE_WITH_STACK, text);
}

extern "C" __attribute__((noinline)) void with_view(std::string_view text)
{
    SONDE_MESSAGE(SONDE_INFO | SONDE_WITH_STACK, text);
}

int main(int, char **arguments)
{
    with_string(arguments[0]);
    with_view(arguments[0]);
}

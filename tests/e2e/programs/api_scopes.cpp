/* Scopes that an exception leaves. It defines the two functions whose calls it checks. */
#include <sonde.hpp>

#include <stdexcept>

extern "C" void sonde_label(const char *key, const char *value)
{
    printf("%s=%s\n", key, value);
}

extern "C" void sonde_script_pop(void)
{
    printf("pop\n");
}

static void thrower()
{
    SONDE_ZONE("macro");
    sonde::Zone zone(std::string_view("viewed", 4));
    sonde::Label label("request", std::string("inner"));
    sonde::ScriptFrame frame("function", "file", 1);
    throw std::runtime_error("thrown");
}

int main()
{
    sonde::Zone zone("early");
    sonde::Label label("request", "outer");
    try {
        thrower();
    } catch (const std::runtime_error &) {
        zone.end();
    }
}

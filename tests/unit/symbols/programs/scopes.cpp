/* Functions to which gcc gives no linkage name, each both inlined and kept whole. */
#define INLINE inline __attribute__((always_inline, used))

volatile int seed;

namespace shop
{
namespace
{
struct Till {
    int total;
    INLINE void add(int price)
    {
        total += price * seed;
    }
};
} // namespace

static INLINE int tax(int price)
{
    return price / seed;
}

template <typename T> struct Cart {
    __attribute__((noinline)) T pay(T price)
    {
        auto round = [](T value) __attribute__((always_inline))
        {
            return value % seed;
        };
        Till till{seed};
        till.add(price);
        return round(tax(till.total));
    }
};
} // namespace shop

int main(int count, char **)
{
    auto twice = [](int value) __attribute__((always_inline))
    {
        return value / seed * 2;
    };
    return twice(shop::Cart<int>().pay(count));
}

// Every form of new and delete, and exceptions thrown through them.
#include "common.h"

#include <new>
#include <vector>

static constexpr std::align_val_t ALIGNED{256};
using std::nothrow;

#define VIA(name, bytes, allocate, release)           \
    extern "C" FRAME void via_##name()                \
    {                                                 \
        size_t size = bytes;                          \
        void *block = keep(operator allocate);        \
        operator release;                             \
        report(__func__, static_cast<int64_t>(size)); \
    }

// clang-format off
VIA(plain, 1001, new(size), delete(block))
VIA(sized, 1002, new(size), delete(block, size))
VIA(nothrow, 1003, new(size, nothrow), delete(block, nothrow))
VIA(aligned, 1024, new(size, ALIGNED), delete(block, ALIGNED))
VIA(aligned_sized, 1280, new(size, ALIGNED), delete(block, size, ALIGNED))
VIA(aligned_nothrow, 1536, new(size, ALIGNED, nothrow), delete(block, ALIGNED, nothrow))
VIA(array, 2001, new[](size), delete[](block))
VIA(array_sized, 2002, new[](size), delete[](block, size))
VIA(array_nothrow, 2003, new[](size, nothrow), delete[](block, nothrow))
VIA(array_aligned, 2048, new[](size, ALIGNED), delete[](block, ALIGNED))
VIA(array_aligned_sized, 2304, new[](size, ALIGNED), delete[](block, size, ALIGNED))
VIA(array_aligned_nothrow, 2560, new[](size, ALIGNED, nothrow), delete[](block, ALIGNED, nothrow))
// clang-format on

extern "C" FRAME void every_form()
{
    for (auto via : {via_plain, via_sized, via_nothrow, via_aligned, via_aligned_sized,
                     via_aligned_nothrow, via_array, via_array_sized, via_array_nothrow,
                     via_array_aligned, via_array_aligned_sized, via_array_aligned_nothrow})
        via();
}

static volatile size_t impossible = SIZE_MAX / 4;

extern "C" FRAME void after_failure()
{
    keep(operator new(LARGE));
}

extern "C" FRAME void out_of_memory()
{
    int caught = 0;
    for (int i = 0; i < 3; i++) {
        try {
            keep(operator new(impossible));
        } catch (const std::bad_alloc &) {
            caught++;
        }
        CHECK(operator new[](impossible, nothrow) == nullptr);
        after_failure();
    }
    report("caught", caught);
}

namespace shop
{
template <typename Item> struct Basket {
    FRAME void fill(size_t count)
    {
        items.reserve(count);
    }
    std::vector<Item> items;
};
} // namespace shop

extern "C" FRAME void container()
{
    auto *leaked = static_cast<shop::Basket<int> *>(keep(new shop::Basket<int>));
    leaked->fill(LARGE / sizeof(int));
}

MAIN(SCENARIO(every_form), SCENARIO(out_of_memory), SCENARIO(container))

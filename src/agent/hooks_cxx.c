/* Every form of C++'s operator new and operator delete. */
#include "agent/heap.h"
#include "agent/next.h"

#include <unwind.h>

/* An exception that leaves `new` must not leave the thread marked as inside the allocator. The
 * unwinder calls a frame's personality routine as it passes, so ours does the clean-up itself. A
 * landing pad would need libgcc_s, which the program may not have loaded. */
__attribute__((used)) HIDDEN _Unwind_Reason_Code on_exception(__attribute__((unused)) int version,
                                                              _Unwind_Action actions)
{
    if (actions & _UA_CLEANUP_PHASE)
        sampler_forget();
    return _URC_CONTINUE_UNWIND;
}

// clang-format off
#define NEW_HOOK(symbol, member, parameters, arguments) \
    HOOK void *symbol parameters \
    { \
        __asm__(".cfi_personality 0x1b, on_exception"); /* DW_EH_PE_pcrel | DW_EH_PE_sdata4 */ \
        return HEAP_ALLOCATE(size, next.member arguments); \
    }

#define NEW_HOOKS(suffix, form, parameters, arguments) \
    NEW_HOOK(_Znwm##suffix, new_##form, parameters, arguments) \
    NEW_HOOK(_Znam##suffix, new_array_##form, parameters, arguments)

#define DELETE_HOOKS(suffix, form, parameters, arguments) \
    HEAP_FREE_HOOK(_ZdlPv##suffix, delete_##form, parameters, arguments) \
    HEAP_FREE_HOOK(_ZdaPv##suffix, delete_array_##form, parameters, arguments)

NEW_HOOK(_Znwm, new_object, (size_t size), (size))
NEW_HOOK(_Znam, new_array, (size_t size), (size))
NEW_HOOKS(RKSt9nothrow_t, nothrow, (size_t size, Nothrow tag), (size, tag))
NEW_HOOKS(St11align_val_t, aligned, (size_t size, size_t align), (size, align))
NEW_HOOKS(St11align_val_tRKSt9nothrow_t, aligned_nothrow,
          (size_t size, size_t align, Nothrow tag), (size, align, tag))

HEAP_FREE_HOOK(_ZdlPv, delete_object, (void *block), (block))
HEAP_FREE_HOOK(_ZdaPv, delete_array, (void *block), (block))
DELETE_HOOKS(m, sized, (void *block, size_t size), (block, size))
DELETE_HOOKS(RKSt9nothrow_t, nothrow, (void *block, Nothrow tag), (block, tag))
DELETE_HOOKS(St11align_val_t, aligned, (void *block, size_t align), (block, align))
DELETE_HOOKS(mSt11align_val_t, sized_aligned,
             (void *block, size_t size, size_t align), (block, size, align))
DELETE_HOOKS(St11align_val_tRKSt9nothrow_t, aligned_nothrow,
             (void *block, size_t align, Nothrow tag), (block, align, tag))
// clang-format on

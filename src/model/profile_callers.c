#include "model/profile_callers.h"

#include "model/profile_binary.h"

enum {
    MOST_SAMPLES = 4096,
    MOST_CALLERS = 256,
};

typedef struct {
    const Profile *profile;
    const Mapping *mapping;
    const Binary *binary;
    Interner seen;
    size_t tested_count;
    size_t misfit_count;
} Survey;

/* Some producers give the return address, and others one less. */
static void test_caller(Survey *survey, uint64_t address)
{
    bool is_new;
    interner_add(&survey->seen, &address, sizeof address, &is_new);
    if (!is_new || !profile_binary_address(survey->mapping, survey->binary, address, &address))
        return;
    uint8_t byte;
    if (!binary_read_code(survey->binary, address, &byte, 1).size)
        return;
    survey->tested_count++;
    survey->misfit_count += !binary_follows_call(survey->binary, address + 1) &&
                            !binary_follows_call(survey->binary, address);
}

/* Only calls within the mapping count: under the kernel or a signal trampoline, a frame stands
 * wherever it was interrupted. One with its callee's address is an inlined function's. */
static void test_stack(Survey *survey, Span stack)
{
    const Profile *profile = survey->profile;
    const LocationId *frames = profile->stacks.items;
    for (uint32_t i = 1; i < stack.count && survey->tested_count < MOST_CALLERS; i++) {
        const Location *callee = &profile->locations.items[frames[stack.first + i - 1].index];
        const Location *caller = &profile->locations.items[frames[stack.first + i].index];
        if (caller->mapping.index == callee->mapping.index && caller->address != callee->address &&
            profile_mapping(profile, caller->mapping) == survey->mapping)
            test_caller(survey, caller->address);
    }
}

bool profile_callers_fit(const Profile *profile, const Mapping *mapping, const Binary *binary)
{
    Survey survey = {profile, mapping, .binary = binary};
    size_t step = profile->samples.count / MOST_SAMPLES + 1;
    for (size_t i = 0; i < profile->samples.count; i += step)
        test_stack(&survey, profile->samples.items[i].stack);
    interner_clear(&survey.seen);

    /* Go makes up return addresses for inlined calls and for the root of a goroutine. */
    if (elf_file_section_named(binary_file(binary), ".go.buildinfo"))
        return survey.misfit_count < 8 || survey.misfit_count * 4 <= survey.tested_count * 3;
    /* An unwinder that follows frame pointers may invent a few. */
    return survey.misfit_count < 2 || survey.misfit_count * 5 <= survey.tested_count;
}

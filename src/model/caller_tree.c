#include "model/caller_tree.h"

typedef struct {
    CallerNode node;
    size_t number; /* counts from 1 */
    size_t callee; /* its number, or 0 for a target */
} Branch;

typedef VEC(Branch) Branches;

static void add_stack(Branches *branches, Interner *keys, const EntryStack *stack, bool may_grow)
{
    size_t callee = 0;
    for (const EntryStep *step = stack->target; step; step = step->caller) {
        uintptr_t key[] = {callee, (uintptr_t)step->name};
        uint32_t index;
        if (may_grow)
            index = interner_add(keys, key, sizeof key, NULL);
        else if (!interner_find(keys, key, sizeof key, &index))
            return;

        size_t number = (size_t)index + 1;
        if (number > branches->count) {
            CallerNode node = {step->name, .depth = stack->target->length - step->length};
            vec_push(branches, (Branch){node, number, callee});
        }
        estimate_add(&branches->items[index].node.value, stack->value);
        callee = number;
    }
}

/* Puts the callers of one node side by side, smallest first. */
static int compare_branches(const void *left, const void *right)
{
    const Branch *a = left, *b = right;
    if (a->callee != b->callee)
        return COMPARE(a->callee, b->callee);
    if (a->node.value.value != b->node.value.value)
        return entry_compare_values(b->node.value, a->node.value);
    return strcmp(b->node.name, a->node.name);
}

static void push_callers(Branches *pending, const Branches *sorted, size_t callee)
{
    size_t i = vec_partition_point(sorted, branch, branch->callee < callee);
    for (; i < sorted->count && sorted->items[i].callee == callee; i++)
        vec_push(pending, sorted->items[i]);
}

CallerTree caller_tree_new(const EntryStacks *entries, size_t stack_count)
{
    g_auto(Interner) keys = {0};
    Branches branches = {0};
    for (size_t i = 0; i < entries->stacks.count; i++)
        add_stack(&branches, &keys, &entries->stacks.items[i], i < stack_count);
    vec_sort(&branches, compare_branches);

    /* No recursion: a stack can be of any depth. */
    CallerTree tree = {0};
    Branches pending = {0};
    push_callers(&pending, &branches, 0);
    while (pending.count) {
        Branch branch = pending.items[--pending.count];
        vec_push(&tree, branch.node);
        push_callers(&pending, &branches, branch.number);
    }
    vec_clear(&pending);
    vec_clear(&branches);
    return tree;
}

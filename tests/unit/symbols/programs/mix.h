#pragma once

static inline __attribute__((always_inline)) int inner(const volatile int *value)
{
    return *value * 31;
}

static inline __attribute__((always_inline)) int middle(const volatile int *value)
{
    return inner(value) ^ (*value >> 3);
}

int other(int count);

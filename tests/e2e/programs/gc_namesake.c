/* A library that uses the names of druntime's functions for something else. */
double gc_malloc(double a, double b)
{
    return a * b;
}

int run(const char *unused)
{
    (void)unused;
    return gc_malloc(6, 7) != 42;
}

/* Uses all of the API, as C and as C++. It exits with the number of arguments that it evaluated. */
#ifdef __cplusplus
#include <sonde.hpp>
#else
#include <sonde.h>
#endif

static int evaluated;

static inline const char *counted(void)
{
    evaluated++;
    return "counted";
}

static inline void in_inline_function(int64_t only_for_sonde)
{
    SONDE_ZONE(__func__);
    SONDE_ZONE("second");
    {
        SONDE_ZONE_NAMED(counted());
        SONDE_ZONE_VALUE(only_for_sonde);
    }
}

#ifdef __cplusplus
template <typename Name> inline void in_template(const Name &name)
{
    SONDE_ZONE("template");
    SONDE_ZONE_NAMED(name);
    SONDE_ZONE_TEXT(name);
    SONDE_MESSAGE(SONDE_INFO, name);
    SONDE_LABEL(name, NULL);
    sonde::Zone zone(name);
    sonde::Label label("key", name);
    sonde::ScriptFrame frame(name, name, 1);
    sonde::Fiber fiber(&name, name);
}
#endif

int main(void)
{
    SondeCollector collector = sonde_gc_register("collector");
    SondeZone zone = SONDE_ZONE_BEGIN("explicit");
    in_inline_function(1);
    SONDE_ZONE_END(SONDE_ZONE_BEGIN_NAMED("named"));
    SONDE_ZONE_TEXT("text");
    SONDE_ZONE_END(zone);
    SONDE_FRAME_MARK(NULL);
    SONDE_PLOT("plot", 1.5);
    SONDE_THREAD_NAME("thread");
    SONDE_FIBER_ENTER(&zone, "fiber");
    SONDE_FIBER_LEAVE();
    SONDE_LABEL("key", "value");
    SONDE_MESSAGE(SONDE_INFO + SONDE_WITH_STACK, "message");
    SONDE_MESSAGEF(SONDE_DEBUG, "plain");
    SONDE_MESSAGEF(SONDE_DEBUG, "%s", counted());
    SONDE_POOL_ALLOC("pool", &zone, sizeof zone);
    SONDE_POOL_FREE("pool", &zone);
    SONDE_POOL_RESET("pool");
    SONDE_SCRIPT_PUSH("function", "file", 1);
    SONDE_SCRIPT_LINE(2);
    SONDE_SCRIPT_POP();
    SONDE_GC_BEGIN(collector, SONDE_GC_COLLECTION);
    SONDE_GC_END(collector, SONDE_GC_COLLECTION);
    SONDE_GC_HEAP(collector, 1);
    SONDE_GC_ALLOC(collector, 1);
    sonde_messagef(SONDE_TRACE, "%d", sonde_active);
    sonde_zone_end(sonde_zone_begin_named("direct", NULL, 0));
    sonde_gc_print(stdout);
#ifdef __cplusplus
    in_template("literal");
    in_template(std::string("string"));
#endif
#if defined(__cplusplus) && __cplusplus >= 201703L
    in_template(std::string_view("viewed", 4));
#endif
    return evaluated;
}

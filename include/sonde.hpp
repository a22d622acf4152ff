/* Sonde's instrumentation API for C++11 and later: all of sonde.h, whose macros and functions here
 * also take a std::string or a std::string_view, and scopes that end with their block however it
 * is left. */
#ifndef SONDE_HPP
#define SONDE_HPP

#include "sonde.h"

#include <cstring>
#include <map>
#include <string>
#if __cplusplus >= 201703L
#include <string_view>
#endif

namespace sonde
{

/* So that files compiled with and without SONDE_DISABLE can be linked together. */
#ifdef SONDE_DISABLE
inline namespace disabled
{
#else
inline namespace enabled
{
#endif

/* Borrows any kind of string for the length of a call. */
class Text
{
  public:
    Text(const char *text) noexcept : data_(text ? text : ""), size_(TERMINATED)
    {
    }
    Text(const std::string &text) noexcept : Text(text.c_str())
    {
    }
#if __cplusplus >= 201703L
    Text(std::string_view text) noexcept
        : data_(text.empty() ? "" : text.data()),
          size_(text.size() < SONDE_MAX_TEXT_BYTES ? text.size() : SONDE_MAX_TEXT_BYTES)
    {
    }
#endif

    /* In a recording, calls `use` with it as a C string. Nothing is allocated. */
    template <typename Use> void lend(Use use) const
    {
        if (!SONDE_IS_ACTIVE)
            return;
        if (size_ == TERMINATED)
            use(data_);
        else
            lend_copy(use);
    }

  private:
    static constexpr size_t TERMINATED = SIZE_MAX;

    /* Out of line, so that the stack is given back at once. */
    template <typename Use> __attribute__((noinline)) void lend_copy(Use use) const
    {
        char *copy = static_cast<char *>(__builtin_alloca(size_ + 1));
        std::memcpy(copy, data_, size_);
        copy[size_] = '\0';
        use(copy);
    }

    const char *data_;
    size_t size_;
};

/* Overloads of sonde.h's functions. */

inline SondeZone sonde_zone_begin_named(Text name, const char *file, uint32_t line) noexcept
{
    SondeZone zone = 0;
    name.lend([&](const char *text) { zone = ::sonde_zone_begin_named(text, file, line); });
    return zone;
}

inline void sonde_zone_text(Text note) noexcept
{
    note.lend([](const char *text) { ::sonde_zone_text(text); });
}

inline void sonde_frame_mark(Text name) noexcept
{
    name.lend([](const char *text) { ::sonde_frame_mark(text); });
}

inline void sonde_plot(Text name, double value) noexcept
{
    name.lend([=](const char *text) { ::sonde_plot(text, value); });
}

inline void sonde_thread_name(Text name) noexcept
{
    name.lend([](const char *text) { ::sonde_thread_name(text); });
}

inline void sonde_fiber_enter(const void *fiber, Text name) noexcept
{
    name.lend([=](const char *text) { ::sonde_fiber_enter(fiber, text); });
}

inline void sonde_label(Text key, Text value) noexcept
{
    key.lend([&](const char *first) {
        value.lend([=](const char *second) { ::sonde_label(first, second); });
    });
}

inline void sonde_message(int level, Text message) noexcept
{
    message.lend([=](const char *text) { ::sonde_message(level, text); });
}

inline void sonde_script_push(Text function, Text file, uint32_t line) noexcept
{
    function.lend([&](const char *first) {
        file.lend([=](const char *second) { ::sonde_script_push(first, second, line); });
    });
}

/* A scope can be neither copied nor moved. */
class Scope
{
  public:
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

  protected:
    Scope() = default;
    ~Scope() = default;
};

/* A zone with a run-time name. For a fixed one SONDE_ZONE is faster, and as safe. */
class Zone : Scope
{
  public:
    explicit Zone(Text name, const char *file = __builtin_FILE(),
                  uint32_t line = __builtin_LINE()) noexcept
        : zone_(sonde_zone_begin_named(name, file, line))
    {
    }

    ~Zone()
    {
        end();
    }

    /* Ends it before its block does. */
    void end() noexcept
    {
        if (zone_)
            ::sonde_zone_end(zone_);
        zone_ = 0;
    }

  private:
    SondeZone zone_;
};

/* Labels this thread, and then gives the key the value of the enclosing Label, or none. In a
 * recording it allocates, and so may throw, but then it has changed nothing. */
class Label : Scope
{
  public:
    Label(Text key, Text value)
    {
        key.lend([&](const char *text) { key_ = text; });
        value.lend([&](const char *text) { other_ = text; });
        if (!SONDE_IS_ACTIVE)
            return;
        std::string *current = values() ? &(*values())[key_] : nullptr;
        ::sonde_label(key_.c_str(), other_.c_str());
        if (current)
            current->swap(other_);
        else
            other_.clear();
    }

    ~Label()
    {
        if (!SONDE_IS_ACTIVE)
            return;
        ::sonde_label(key_.c_str(), other_.c_str());
        if (Values *all = values()) {
            Values::iterator current = all->find(key_);
            if (current != all->end())
                current->second.swap(other_);
        }
    }

  private:
    using Values = std::map<std::string, std::string>;

    /* This thread's, or null once its destructors have taken them. */
    static Values *values() noexcept
    {
        static thread_local bool is_gone;
        struct Owner {
            Values values;
            ~Owner()
            {
                is_gone = true;
            }
        };
        if (is_gone)
            return nullptr;
        static thread_local Owner owner;
        return &owner.values;
    }

    std::string key_;
    std::string other_; /* the value to go back to */
};

/* For a scheduler to put around its switch to a fiber. */
class Fiber : Scope
{
  public:
    explicit Fiber(const void *fiber, Text name = "") noexcept
    {
        sonde_fiber_enter(fiber, name);
    }
    ~Fiber()
    {
        SONDE_FIBER_LEAVE();
    }
};

class ScriptFrame : Scope
{
  public:
    ScriptFrame(Text function, Text file, uint32_t line) noexcept
    {
        sonde_script_push(function, file, line);
    }
    ~ScriptFrame()
    {
        SONDE_SCRIPT_POP();
    }
};

} // namespace enabled or disabled
} // namespace sonde

using sonde::sonde_fiber_enter;
using sonde::sonde_frame_mark;
using sonde::sonde_label;
using sonde::sonde_message;
using sonde::sonde_plot;
using sonde::sonde_script_push;
using sonde::sonde_thread_name;
using sonde::sonde_zone_begin_named;
using sonde::sonde_zone_text;

#endif

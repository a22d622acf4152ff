/* libmicrohttpd, loaded when it is first needed. Like libcurl, it brings a TLS library that would
 * slow the start of every command. */
#pragma once

#include <glib.h>
#include <microhttpd.h>
#include <stdbool.h>

// clang-format off
#define LIBMICROHTTPD_FUNCTIONS(X) \
    X(add_response_header) X(create_response_from_buffer_with_free_callback_cls) \
    X(create_response_from_callback) X(destroy_response) X(get_connection_info) \
    X(get_connection_values) X(lookup_connection_value) X(queue_response) \
    X(set_connection_option) X(start_daemon) X(stop_daemon)
// clang-format on

/* Each has the name of the library's function, less `MHD_`. */
typedef struct {
#define LIBMICROHTTPD_MEMBER(name) __typeof__(MHD_##name) *(name);
    LIBMICROHTTPD_FUNCTIONS(LIBMICROHTTPD_MEMBER)
} Libmicrohttpd;

extern Libmicrohttpd mhd;

/* Fills `mhd`. For one thread at a time. */
bool libmicrohttpd_load(GError **error);

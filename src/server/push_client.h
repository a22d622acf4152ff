/* Posts requests to Pyroscope's push route, and says what each answer means for the sender. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Text but the URL may be NULL. */
typedef struct {
    const char *url; /* of the server, with any prefix that a proxy needs */
    const char *tls_cert;
    const char *tls_key;
    const char *tls_ca;
} PushTarget;

typedef enum {
    PUSH_TAKEN,
    /* These three may pass. */
    PUSH_UNREACHABLE,
    PUSH_UNAVAILABLE, /* the server fails, or a gateway cannot reach it */
    PUSH_LIMITED,
    /* These are final. */
    PUSH_DENIED,
    PUSH_REDIRECTED,
    PUSH_REFUSED,
    PUSH_OUTCOME_COUNT
} PushOutcome;

typedef struct {
    PushOutcome outcome;
    bool may_be_its_fault; /* the same request might fail for ever, while others would not */
    int64_t retry_after_ns;
    char cause[512]; /* without secrets */
} PushAnswer;

typedef struct PushClient PushClient;

/* Checks the target and takes the secrets (push_secrets.h), but makes no connection, so that the
 * process may still fork. */
PushClient *push_client_new(const PushTarget *target, GError **error);
void push_client_free(PushClient *client);

/* Waits for a limited time, and follows no redirect. For one thread at a time. */
PushAnswer push_client_post(PushClient *client, const char *json);

# Never sanitized, because the agent links it.
add_library(sonde_channel STATIC settings.c)

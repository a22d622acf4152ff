sonde_layer(model
  SOURCES blocks.c function_totals.c growth.c heap.c label_shares.c leaks.c measure.c notes.c pace.c
          peak.c profile.c profile_select.c recording.c recording_add.c selection.c site_totals.c
          sites.c stacks.c weight.c wrappers.c
  USES sonde_trace)

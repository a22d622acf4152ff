sonde_layer(model
  SOURCES blocks.c call_costs.c caller_tree.c entry_stacks.c external_frames.c function_totals.c
          growth.c heap.c label_shares.c leaks.c measure.c notes.c pace.c peak.c profile.c
          profile_select.c recording.c recording_add.c selection.c site_totals.c sites.c stacks.c
          system_paths.c wait_holders.c wait_kinds.c
          wait_list.c wait_sums.c wait_totals.c weight.c wrappers.c
  USES sonde_trace)

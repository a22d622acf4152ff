sonde_layer(record
  SOURCES
    address_space.c admission.c agent_events.c agent_library.c agent_socket.c agent_source.c
    attach.c cpu_ledger.c doctor.c heap_log.c journal.c launch.c live_table.c mapping_log.c
    memory_probe.c merge.c modules.c namer.c output.c perf_events.c perf_records.c perf_source.c process_scan.c
    process_watch.c procfs.c pump.c record.c sample_unwinder.c self.c session.c stacks.c
    state_sampler.c supervisor.c tasks.c timebase.c wait_cause.c wait_evidence.c wait_log.c
    wait_look.c wait_pacer.c worker.c
  USES sonde_channel sonde_symbols sonde_trace sonde_unwind Threads::Threads)
target_compile_definitions(sonde_record PRIVATE SONDE_VERSION="${PROJECT_VERSION}")
add_dependencies(sonde_record sonde-agent)
sonde_inline_across_files(sonde_record)

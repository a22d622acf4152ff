# The parts that stand without the hooks, built again so that the sanitizers see them.
set(agent ${PROJECT_SOURCE_DIR}/src/agent)
sonde_unit_test(agent_sampler SOURCES sampler.c ${agent}/sampler.c USES m)
sonde_unit_test(agent_watch SOURCES watch.c ${agent}/watch.c ${agent}/pages.c USES Threads::Threads)
sonde_unit_test(agent_ring SOURCES ring.c USES Threads::Threads)

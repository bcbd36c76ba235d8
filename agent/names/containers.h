/* From a cgroup's path to its systemd unit, container and pod, by the runtimes' files on disk. */
#pragma once

#include "lib/model/catalog.h"

struct containers;

/* `host_root` is where the host's files are: "/" unless the agent is in a container. */
struct containers *containers_new(const char *host_root);
void containers_free(struct containers *containers);
DEFINE_AUTO(containers, containers_free)

/* Call as soon as a cgroup is first seen: a runtime removes its files with the container. */
void containers_notice(struct containers *containers, const char *cgroup_path);

/* Describes a cgroup, from what was noticed and what can still be read. Memory stays bounded. */
cgroup_id containers_describe(struct containers *containers, struct catalog *catalog,
                              const char *cgroup_path);

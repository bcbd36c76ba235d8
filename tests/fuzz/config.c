/* The config file, and through it every option's value. */
#include "agent/options.h"
#include "lib/base/file_bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_fd int fd = memory_file_new(data, size);
    g_autofree char *config = g_strdup_printf("--config=/proc/self/fd/%d", fd);
    char *argv[] = {"lookback-agent", "agent", config, NULL};
    g_autoptr(options) options = options_from_arguments(3, argv, NULL);
    return 0;
}

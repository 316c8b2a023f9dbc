// Enough of NVIDIA's driver to name two cards. It is for CUDA 12.4, and runs nothing.
#include <string.h>

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { return *version = 12040, 0; }
int cuDeviceGet(int *card, int index) { return *card = 7 + index, index > 1; }
int cuDeviceGetName(char *name, int size, int card) {
  return strncpy(name, card == 7 ? "NVIDIA A100" : "NVIDIA V100", size), 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int card) {
  return *value = card == 7 ? 8 : 7, attribute != 75;
}
int cuDeviceGetUuid_v2(char *uuid, int card) { return memset(uuid, card, 16), 0; }
int cuDevicePrimaryCtxRetain(void **context, int card) { return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuMemGetInfo_v2(size_t *free, size_t *total) { return *free = *total = 40000000000, 0; }

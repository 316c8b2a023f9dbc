// Enough of NCCL for two ranks on stand-in cards. They swap their numbers through named pipes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct { char name[128]; } Id;
static FILE *pipes[2];
static int own;

const char *ncclGetErrorString(int status) { return "invalid usage"; }
int ncclCommAbort(void *communicator) { return 0; }
int ncclGetUniqueId(Id *id) { return strcpy(id->name, "pipe"), 0; }

int ncclCommInitRank(void **communicator, int size, Id id, int rank) {
  if (size != 2 || strcmp(id.name, "pipe") || getenv("STAND_IN_NCCL_FAILS")) return 5;
  for (int from = 0; from < 2; from++) {
    id.name[4] = '0' + from;
    mkfifo(id.name, 0600);
    pipes[from] = fopen(id.name, from == rank ? "w" : "r");
  }
  return own = rank, 0;
}

int ncclAllReduce(const float *part, float *sum, size_t count, int type, int operation) {
  if (type != 7 || operation != 0) return 5;
  for (int from = 0; from < 2; from++)
    if (from == own) fwrite(part, sizeof *part, count, pipes[from]), fflush(pipes[from]);
    else if (fread(sum, sizeof *sum, count, pipes[from]) != count) return 5;
  for (size_t index = 0; index < count; index++) sum[index] += part[index];
  return 0;
}

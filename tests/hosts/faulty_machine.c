// Preloaded into one botyard process, to give it a wrong clock, or a resolver, network or kernel that fails on cue.
//
// CLOCK_AHEAD_S is added to the wall clock. Names under .test lead to loopback and are never really looked up;
// broken.test always fails. Files in the folder FAULTS switch failures on:
//   resolver  every name under .test fails
//   network   holds a port, to which there is no route
//   call      holds a system call's number; the call does nothing, and gives the number in `error`
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static int (*real_clock_gettime)(clockid_t, struct timespec *);

// The number in a fault's file; 0 if there is no such file.
static int fault(const char *name) {
  char path[4096];
  int number = 0;
  snprintf(path, sizeof path, "%s/%s", getenv("FAULTS"), name);
  FILE *file = fopen(path, "r");
  if (file) {
    if (fscanf(file, "%d", &number) != 1) number = 0;
    fclose(file);
  }
  return number;
}

// A seccomp filter, unlike a preloaded function, also holds in every child process.
__attribute__((constructor)) static void disable_call(void) {
  if (!fault("call")) return;
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fault("call"), 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | fault("error")),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) abort();
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  if (!real_clock_gettime) real_clock_gettime = REAL(clock_gettime);
  int result = real_clock_gettime(clock, time);
  const char *ahead = clock == CLOCK_REALTIME ? getenv("CLOCK_AHEAD_S") : NULL;
  if (ahead) time->tv_sec += atoi(ahead);
  return result;
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
  if (name && strstr(name, ".test")) {
    if (fault("resolver") || strcmp(name, "broken.test") == 0) return EAI_AGAIN;
    name = "127.0.0.1";
  }
  return REAL(getaddrinfo)(name, service, hints, found);
}

int connect(int socket, const struct sockaddr *address, socklen_t length) {
  if (address->sa_family == AF_INET && ntohs(((const struct sockaddr_in *)address)->sin_port) == fault("network")) {
    errno = ENETUNREACH;
    return -1;
  }
  return REAL(connect)(socket, address, length);
}

// A botyard bot in C. It reads a request a line and writes a reply a line. Standard error is its log.

#define _DEFAULT_SOURCE
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MOVES = 4096, POINTS = 25 };

// The text of a JSON value, from its first byte up to the one after its last.
typedef struct {
  const char *start, *end;
} Json;

static Json value_at(const char *start) {
  const char *end = start;
  int depth = 0;
  for (bool in_string = false; *end && (in_string || depth > 0 || !strchr(",]}", *end)); end++) {
    if (in_string && *end == '\\') end++;
    else if (*end == '"') in_string = !in_string;
    else if (!in_string) depth += (*end == '[' || *end == '{') - (*end == ']' || *end == '}');
  }
  return (Json){start, end};
}

// Requests have no white space, so a key is found by its text, as in field(request, "\"steps\":").
static Json field(Json object, const char *key) {
  const char *found = strstr(object.start, key);
  return value_at(found ? found + strlen(key) : "");
}

static int split(Json list, Json *items, int most) {
  int count = 0;
  for (const char *next = list.start + 1; next < list.end - 1 && count < most; count++) {
    items[count] = value_at(next);
    next = items[count].end + 1;
  }
  return count;
}

// Reads a list such as [[0,14],[5,1]].
static int read_pairs(Json list, int pairs[POINTS][2]) {
  Json items[POINTS];
  int count = split(list, items, POINTS);
  for (int index = 0; index < count; index++) {
    char *comma;
    pairs[index][0] = (int)strtol(items[index].start + 1, &comma, 10);
    pairs[index][1] = atoi(comma + 1);
  }
  return count;
}

// Leave the head, hold points side by side, come home and bear off.
static double value_after(Json white, Json move) {
  // Our checkers on each point: 0 is the head, 18 to 23 are home, 24 is borne off.
  int checkers[POINTS] = {0}, pairs[POINTS][2];
  for (int index = read_pairs(white, pairs); index-- > 0;) checkers[pairs[index][0]] = pairs[index][1];
  for (int index = read_pairs(move, pairs); index-- > 0;) {
    checkers[pairs[index][0]]--;
    checkers[pairs[index][1]]++;
  }
  double value = 10 * checkers[24] - 4 * checkers[0];
  for (int point = 0; point < 24; point++) {
    if (checkers[point] > 0) value += point > 0 && checkers[point - 1] > 0 ? 2 : 1;
    if (point < 18) value -= checkers[point] * (1 + (18 - point) / 10.0);
  }
  return value;
}

// EDIT THIS. Returns the index in `steps` of the move to play.
static int choose_move(Json request, const Json *steps, int count) {
  if (strncmp(field(request, "\"game\":").start, "\"nardy\"", 7) != 0) {
    unsigned number = 0;
    getentropy(&number, sizeof number);
    return (int)(number % (unsigned)count);
  }
  Json white = field(request, "\"white\":");
  int best = 0;
  for (int index = 1; index < count; index++) {
    if (value_after(white, steps[index]) > value_after(white, steps[best])) best = index;
  }
  return best;
}

int main(void) {
  static Json steps[MOST_MOVES];
  char *line = NULL;
  size_t size = 0;
  while (getline(&line, &size, stdin) > 0) {
    Json request = {line, line + strlen(line)};
    int count = split(field(request, "\"steps\":"), steps, MOST_MOVES);
    printf("{\"index\": %d}\n", choose_move(request, steps, count));
    fflush(stdout);
  }
}

/* The boundary between Fovea and a plugin. No C++ type, exception or allocator crosses it.
 *
 * Strings are NUL-terminated. Pointers passed to a function are borrowed until it returns.
 *
 * The ABI grows only by appending fields:
 * - to `fovea_plugin` and `fovea_node`. The host reads `struct_size` bytes and takes the rest as 0.
 * - to `fovea_host`, `fovea_item`, `fovea_request` and `fovea_round`, which the host allocates.
 *   That raises FOVEA_HOST_REVISION, which a plugin requires through `min_host_revision`.
 * The other structs never change. */
#ifndef FOVEA_ABI_H
#define FOVEA_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOVEA_ABI_VERSION 2
#define FOVEA_HOST_REVISION 1
#define FOVEA_MAX_RANK 4
#define FOVEA_EXPORT __attribute__((visibility("default")))

/* Values */

enum {
  FOVEA_U8,
  FOVEA_U16,
  FOVEA_I32,
  FOVEA_I64,
  FOVEA_F32,
  FOVEA_F64,
  FOVEA_I8,
  FOVEA_F16,
  FOVEA_BF16
};

/* A contiguous, row-major array. */
struct fovea_tensor {
  const char* name;
  int32_t dtype;
  int32_t rank;
  int64_t shape[FOVEA_MAX_RANK];
  const void* data;
};

/* An immutable, reference-counted record of tensors. Its maker supplies `retain` and `release`,
 * which any thread may call. Storing a value in an out-parameter hands over one reference. */
struct fovea_value {
  void (*retain)(const struct fovea_value* self);
  void (*release)(const struct fovea_value* self);
  const char* type; /* with its version: "fovea.image/1" */
  size_t tensor_count;
  const struct fovea_tensor* tensors;
};

/* Host services */

enum {
  FOVEA_NOTE,
  FOVEA_WARNING,
  FOVEA_CONVERGED, /* this and the next end a fit, with a few words on how it went */
  FOVEA_NOT_CONVERGED,
  FOVEA_READ_FILE /* the text is the path of a file that went into the state */
};

struct fovea_host {
  size_t struct_size;
  /* The class table. Labels and score columns index it. */
  size_t class_count;
  const char* const* classes;
  /* Records why the current call fails, and returns the non-zero status to pass on. */
  int (*fail)(const struct fovea_host* host, const char* message);
  void (*log)(const struct fovea_host* host, int level, const char* message);
  void (*progress)(const struct fovea_host* host, int64_t done, int64_t total);
  int (*cancelled)(const struct fovea_host* host);
  /* Calls `body` once for each index below `count`, on the run's threads. */
  void (*parallel_for)(const struct fovea_host* host, int64_t count,
                       void (*body)(void* data, int64_t index), void* data);
  /* A new value that holds copies of `tensors`, or NULL after recording a failure. */
  const struct fovea_value* (*make_value)(const struct fovea_host* host, const char* type,
                                          const struct fovea_tensor* tensors, size_t count);
  /* Where to write this node's file, which gets its final name when the pass succeeds.
   * NULL when the caller named no output folder. */
  const char* (*output_file)(const struct fovea_host* host, const char* suffix);
  /* Likewise for a serial node's file about the current item; the frames of a stream share one.
   * Close it before asking for another. It gets its final name when the run succeeds. */
  const char* (*item_file)(const struct fovea_host* host, const char* suffix);
  /* How many threads a library with its own pool may use during `update`. */
  int32_t threads;
  /* Declares that this call is about to take this many bytes, and waits until the run's memory
   * budget has room for them. They count until the call returns. */
  void (*reserve)(const struct fovea_host* host, int64_t bytes);
  /* Like `fail`, for a cause other than the current item, such as exhausted memory. It ends the
   * run, where `fail` would skip the item. */
  int (*fail_run)(const struct fovea_host* host, const char* message);
};

/* Declarations */

enum {
  FOVEA_PORT_OPTIONAL = 1, /* an input that may stay unconnected */
  FOVEA_PORT_LIST = 2,     /* an input that takes any number of values */
  FOVEA_PORT_FIT_ONLY = 4, /* an estimator's input that only `collect` receives */
  FOVEA_PORT_TRUTH =
      8 /* an output that must never reach a prediction, or a reducer's input for it */
};

struct fovea_port {
  const char* name;
  const char* type;
  const char* help;
  uint32_t flags;
};

/* A parameter's value: `count` numbers (booleans are 0 and 1) or `count` texts. */
struct fovea_setting {
  size_t count;
  const double* numbers;
  const char* const* texts;
};

enum { FOVEA_BOOLEAN, FOVEA_INTEGER, FOVEA_REAL, FOVEA_TEXT };

struct fovea_param {
  const char* name;
  const char* help;
  int32_t kind;
  int32_t is_list; /* a list has at least one entry */
  struct fovea_setting default_value;
  double min, max;            /* inclusive, for integers and reals */
  const char* const* choices; /* NULL-terminated; NULL allows any text */
};

enum {
  FOVEA_PARAM_LITERAL = 1, /* text that is never a path */
  FOVEA_PARAM_RUNTIME = 2  /* does not affect the state, so it can be overridden in a saved model */
};

/* Further parameter flags. From them the host derives the size at which a graph works, and raises
 * the source's decoded side to it. */
enum {
  /* A source's integer: it may shrink images while both sides keep this many pixels. 0 is off. */
  FOVEA_PARAM_DECODED_SIDE = 4,
  /* The input image is resized or limited to this side. 0 is off; below 0, the node chooses. */
  FOVEA_PARAM_IMAGE_SIDE = 8,
  /* The input image is limited to this many pixels. 0 is off. */
  FOVEA_PARAM_IMAGE_AREA = 16,
  /* A factor on the image's sides, such as a zoom or the fraction that a crop keeps. */
  FOVEA_PARAM_IMAGE_SCALE = 32
};

/* Calls */

/* The values at one input port: none when it is unconnected, or failed on the way to a reducer. */
struct fovea_input {
  size_t count;
  const struct fovea_value* const* values;
};

/* When and how a frame of a stream is displayed. A field is 0 if it is unknown. If a stream's
 * `process` fails with `duration_ns` set, that frame is skipped; without it, the stream ends. */
struct fovea_frame_info {
  int64_t timestamp_ns;
  int64_t duration_ns;
  double pixel_aspect_ratio; /* width over height */
};

struct fovea_item {
  const struct fovea_input* inputs;   /* one per declared input */
  const struct fovea_value** outputs; /* one per declared output, NULL until set */
  uint64_t seed;                      /* of this run, item, view and node */
  uint64_t id;                        /* `load` sets it to a hash of the item's content */
  int32_t view;                       /* 0, or above it for augmented copies while fitting */
  int64_t frame;                      /* its position in a stream, or -1 */
  /* For `load`: NULL, or for each output whether it must be set. The id and truth are always set.
   */
  const uint8_t* wanted;
  /* For `collect` while fitting: items with an equal nonzero value belong on one side of any split,
   * as duplicates and declared groups do. 0 for an item in no group. */
  uint64_t group_id;
  int64_t stream_id;                  /* equal for the frames of one stream, or 0 */
  struct fovea_frame_info frame_info; /* a stream's `process` sets it */
};

enum { FOVEA_TO_TRAIN, FOVEA_TO_EVALUATE, FOVEA_TO_PREDICT };

/* What a source is asked to list. */
struct fovea_request {
  const char* path;
  int32_t purpose;
  const uint8_t* wanted;   /* for each output, whether anything reads it */
  const char* predictions; /* someone's results for these items, to be scored; or NULL */
};

/* One step of fitting. Round 0 has no rows and only asks for the first pass. */
struct fovea_round {
  int32_t number;
  uint64_t seed;
  const struct fovea_value* rows;         /* gathered in the pass before; "fovea.rows/1" */
  const struct fovea_value* state;        /* from the round before, or NULL */
  const struct fovea_value* working;      /* likewise; never saved in a model */
  const struct fovea_value* next_state;   /* out */
  const struct fovea_value* next_working; /* out */
  const struct fovea_value* next_pass;    /* out: "fovea.pass/1", or NULL when done */
};

enum {
  FOVEA_TRANSFORM, /* process */
  FOVEA_SERIAL,    /* process, one item at a time and in order; then finish */
  FOVEA_ESTIMATOR, /* collect, update, process */
  FOVEA_REDUCER,   /* collect, update; its state is a "fovea.report/1" */
  FOVEA_SOURCE,    /* list, load */
  FOVEA_STREAM     /* open, then process until it sets no output */
};

/* Functions return 0 for success. Those a kind does not use are NULL. `process` (unless serial or
 * a stream), `collect` and `load` run on many threads at once. */
struct fovea_node {
  size_t struct_size;
  const char* name;
  const char* help;
  int32_t kind;
  int32_t batch;               /* above 1: `process` would like up to this many items a call */
  const char* const* suffixes; /* of the files a stream reads (".mp4"); NULL-terminated */
  size_t input_count;
  const struct fovea_port* inputs;
  size_t output_count;
  const struct fovea_port* outputs;
  size_t param_count;
  const struct fovea_param* params;

  /* `settings` has one checked entry per parameter. `state` is NULL until an estimator has one. */
  int (*create)(const struct fovea_host* host, const struct fovea_setting* settings,
                const struct fovea_value* state, void** self);
  void (*destroy)(void* self);
  int (*process)(void* self, const struct fovea_host* host, struct fovea_item* const* items,
                 size_t count);
  int (*finish)(void* self, const struct fovea_host* host);
  /* Sets the item's one output to its rows. */
  int (*collect)(void* self, const struct fovea_host* host, struct fovea_item* item);
  int (*update)(void* self, const struct fovea_host* host, struct fovea_round* round);
  int (*list)(void* self, const struct fovea_host* host, const struct fovea_request* request,
              const struct fovea_value** listing);
  /* Outputs that are set when `load` fails still count, so truth outlives a broken image. */
  int (*load)(void* self, const struct fovea_host* host, const struct fovea_value* listing,
              int64_t index, struct fovea_item* item);
  int (*open)(void* self, const struct fovea_host* host, const char* path);
  /* Optional. Sets the item's one output to a "fovea.report/1" that shows what the node has learnt.
   */
  int (*illustrate)(void* self, const struct fovea_host* host, struct fovea_item* item);
  const uint32_t* param_flags; /* NULL, or FOVEA_PARAM_* flags for each parameter */
  /* Optional, for a serial node. Runs after the last frame of each stream, even a failed one. */
  int (*end_stream)(void* self, const struct fovea_host* host);
};

struct fovea_plugin {
  uint32_t abi_version;
  size_t struct_size;
  size_t node_count;
  const struct fovea_node* const* nodes;
  uint32_t min_host_revision; /* FOVEA_HOST_REVISION, or 0 for any host */
};

/* The one function that a plugin exports. What it returns lives as long as the process. */
FOVEA_EXPORT const struct fovea_plugin* fovea_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif

/* A plugin in plain C, on the ABI alone: the histogram of an 8-bit image's values. */
#include <fovea/abi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BINS = 256 };

struct histogram {
  int bins;
};

static int create(const struct fovea_host* host, const struct fovea_setting* settings,
                  const struct fovea_value* state, void** self) {
  struct histogram* node = malloc(sizeof *node);
  (void)state;
  if (!node) return host->fail(host, "out of memory");
  node->bins = (int)settings[0].numbers[0];
  *self = node;
  return 0;
}

static const struct fovea_tensor* find_tensor(const struct fovea_value* value, const char* name) {
  for (size_t i = 0; i < value->tensor_count; ++i) {
    if (strcmp(value->tensors[i].name, name) == 0) return &value->tensors[i];
  }
  return NULL;
}

/* The node asks for no batches, so `count` is 1. */
static int process(void* self, const struct fovea_host* host, struct fovea_item* const* items,
                   size_t count) {
  const int bins = ((const struct histogram*)self)->bins;
  const struct fovea_tensor* pixels = find_tensor(items[0]->inputs[0].values[0], "pixels");
  (void)count;
  if (!pixels || pixels->dtype != FOVEA_U8) return host->fail(host, "it takes 8-bit images");

  const uint8_t* values = pixels->data;
  const int64_t size = pixels->shape[0] * pixels->shape[1] * pixels->shape[2];
  int64_t counts[MOST_BINS] = {0};
  float shares[MOST_BINS];
  for (int64_t i = 0; i < size; ++i) ++counts[values[i] * bins / 256];
  for (int bin = 0; bin < bins; ++bin) shares[bin] = (float)counts[bin] / (float)size;

  const struct fovea_tensor rows = {"rows", FOVEA_F32, 2, {1, bins}, shares};
  items[0]->outputs[0] = host->make_value(host, "fovea.vectors/1", &rows, 1);
  return items[0]->outputs[0] == NULL;
}

static const struct fovea_port image = {"image", "fovea.image/1", "8 bits deep.", 0};
static const struct fovea_port vectors = {"vectors", "fovea.vectors/1", "Sums to 1.", 0};
static const double default_bins = 16;
static const struct fovea_param bins = {.name = "bins",
                                        .help = "The number of bins.",
                                        .kind = FOVEA_INTEGER,
                                        .default_value = {.count = 1, .numbers = &default_bins},
                                        .min = 1,
                                        .max = MOST_BINS};

static const struct fovea_node node = {.struct_size = sizeof node,
                                       .name = "histogram.values",
                                       .help = "The histogram of an image's values.",
                                       .kind = FOVEA_TRANSFORM,
                                       .input_count = 1,
                                       .inputs = &image,
                                       .output_count = 1,
                                       .outputs = &vectors,
                                       .param_count = 1,
                                       .params = &bins,
                                       .create = create,
                                       .destroy = free,
                                       .process = process};

const struct fovea_plugin* fovea_plugin_entry(void) {
  static const struct fovea_node* const nodes[] = {&node};
  static const struct fovea_plugin plugin = {FOVEA_ABI_VERSION, sizeof plugin, 1, nodes,
                                             FOVEA_HOST_REVISION};
  return &plugin;
}

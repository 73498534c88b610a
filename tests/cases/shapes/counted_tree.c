// Parses a tree of limited depth, counts its nodes, and frees it. BUG: the count frees each leaf.
// crash: b"(.."
#include <stdint.h>
#include <stdlib.h>

struct node { struct node *left, *right; };
volatile unsigned sink;

static struct node *parse(const uint8_t **at, const uint8_t *end, int depth) {
  if (depth > 32 || *at == end || *(*at)++ != '(') return NULL;
  struct node *node = malloc(sizeof *node);
  node->left = parse(at, end, depth + 1);
  node->right = parse(at, end, depth + 1);
  return node;
}

static void count(struct node *node) {
  if (!node) return;
  count(node->left);
  count(node->right);
  sink++;
#ifdef BUG
  if (!node->left && !node->right) free(node);
#endif
}

static void destroy(struct node *node) {
  if (!node) return;
  destroy(node->left);  // open: dangling-pointer
  destroy(node->right);
  free(node);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct node *root = parse(&data, data + size, 0);
  count(root);
  destroy(root);
  return 0;
}

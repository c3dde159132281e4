// 8192 binary searches in a sorted table, all at once, and then how many found their key.
//
// A search is a chain of dependent loads that needs few registers. So 256 wefts run, four times as many as a
// GPU's SM holds, with the 8 registers each that this leaves them.
#include <fiber.cuh>

constexpr unsigned kFibers = 8192;

extern "C" __global__ void search(const int* table, unsigned size, const int* keys, unsigned* places,
                                  unsigned* found) {
  fiber::setfibernum(kFibers);
  const int key = keys[fiber::id()];
  unsigned place = 0;  // of the last entry that is at most the key, or 0
  for (unsigned step = size / 2; step > 0; step /= 2) {
    if (table[place + step] <= key) place += step;
  }
  places[fiber::id()] = place;
  const unsigned hits = __syncthreads_count(table[place] == key);

  fiber::setfibernum(32);  // `hits` is the same in every fiber, and is kept
  if (fiber::id() == 0) *found = hits;
}

// The mean of each bag of embeddings. Bags differ in length, and negative ids are padding, so the data
// decides how many rows pass through each channel. Only the producers read the bags: they tell the consumers
// when a bag ends, and when there are no more.
#include <fiber.cuh>

constexpr int kPairs = 4;  // of a producer and a consumer
constexpr int kMaxLength = 12;

// A message's `bag` is the one that has just ended, or one of these.
constexpr int kRow = -1, kStop = -2;

struct Message {
  int bag;
  float value;
};

extern "C" __global__ void bag_means(const int* lengths, const int* ids, const float* table, float* means,
                                     int bags) {
  fiber::channel_array<kPairs, Message, 3> messages;
  fiber::setfibernum<32 * 2 * kPairs>();
  const int lane = fiber::lane();

  fiber::role<0, kPairs>([&](unsigned pair) {
    auto out = messages[pair].writer();
    for (int bag = pair; bag < bags; bag += kPairs) {
      const int length = lengths[bag];
      if (length == 0) continue;
      for (int i = 0; i < length; ++i) {
        const int id = ids[kMaxLength * bag + i];
        if (id >= 0) out.send({kRow, table[32 * id + lane]});
      }
      out.send({bag, 0});
    }
    out.send({kStop, 0});
  });

  fiber::role<kPairs, kPairs>([&](unsigned index) {
    auto in = messages[(index + 1) % kPairs].reader();  // that of another subpartition
    float sum = 0;
    int rows = 0;
    while (true) {
      const Message message = in.receive();
      // A weft waits as one, so a branch that decides whether it does must be the same in all lanes.
      const int bag = fiber::uniform(message.bag);
      if (bag == kStop) break;
      if (bag == kRow) {
        sum += message.value;
        ++rows;
      } else {
        if (rows > 0) means[32 * bag + lane] = sum / rows;
        sum = rows = 0;
      }
    }
  });
}

#include <algorithm>
#include <iostream>

#include "tests/ptxsim/node.hpp"

namespace ptxsim {
namespace {

std::vector<std::string> list_in(const char* variable, const char* otherwise) {
  const char* given = std::getenv(variable);
  std::istringstream list(given == nullptr ? otherwise : given);
  std::vector<std::string> words;
  for (std::string word; std::getline(list, word, ',');) words.push_back(word);
  return words;
}

}  // namespace

Node::Node() {
  std::vector<Context> all;
  for (const std::string& word : list_in("PTXSIM_CARDS", "h100")) {
    const std::size_t colon = std::min(word.find(':'), word.size());
    const std::string state = word.substr(std::min(colon + 1, word.size()));
    const Card* card = std::ranges::find(cards, word.substr(0, colon), &Card::key);
    if (card == std::end(cards) ||
        !(state.empty() || state == "busy" || state == "crowded" || state == "broken")) {
      std::cerr << "ptxsim: PTXSIM_CARDS: there is no card '" << word << "'\n";
      std::exit(2);
    }
    all.push_back({*card, static_cast<int>(all.size()), state});
  }
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) devices = all;
  for (const std::string& word : list_in("CUDA_VISIBLE_DEVICES", "")) {
    const auto found = std::ranges::find(all, word, [](const Context& one) { return text(one.slot); });
    if (found == all.end()) break;  // as CUDA does
    devices.push_back(*found);
  }
  for (int device = 0; device < std::ssize(devices); ++device) streams.push_back({device, true});
}

Node& node() {
  static Node& one = *new Node;
  return one;
}

Context& context(int device) {
  if (device < 0 || device >= std::ssize(node().devices))
    fail(cudaErrorInvalidDevice, "there is no device ", device);
  return node().devices[device];
}

cudaError_t query(const std::function<void()>& body, const char* name) {
  const std::scoped_lock lock(node().mutex);
  if (node().devices.empty()) return last_error = cudaErrorNoDevice;
  try {
    body();
    return cudaSuccess;
  } catch (const Fault& fault) {
    if (!fault.message.empty()) std::cerr << "ptxsim: " << name << ": " << fault.message << '\n';
    return last_error = fault.code;
  }
}

cudaError_t call(const std::function<void()>& body, const char* name) {
  return query(
      [&] {
        if (context(current).state == "busy") fail(cudaErrorDevicesUnavailable, "");
        if (context(current).sticky != cudaSuccess) fail(context(current).sticky, "");
        body();
      },
      name);
}

CUstream_st& resolve(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread)
    return node().streams[current];
  if (!stream->alive) fail(cudaErrorInvalidResourceHandle, "the stream has been destroyed");
  return *stream;
}

// A default stream and its device's blocking streams wait for each other.
void enqueue(CUstream_st& stream, std::function<void()> work) {
  const CUstream_st* standard = &node().streams[stream.device];
  for (CUstream_st& other : node().streams) {
    const bool tied = other.device == stream.device && other.blocking && stream.blocking &&
                      (&other == standard) != (&stream == standard);
    if (tied && !other.work.empty())
      stream.work.emplace_back([&other, end = other.end()] { other.run_to(end); });
  }
  stream.work.push_back(std::move(work));
}

void finish(CUstream_st& stream) {
  enqueue(stream, [] {});
  stream.run_to(stream.end());
}

void finish_device(int device) {
  for (CUstream_st& stream : node().streams) {
    if (stream.device == device) finish(stream);
  }
}

}  // namespace ptxsim

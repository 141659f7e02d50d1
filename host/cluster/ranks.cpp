#include "host/cluster/ranks.hpp"

#include <cstring>
#include <future>

namespace weightscape {
namespace {

// Tiles that cross the network are larger, so that waiting for the next one costs little.
constexpr std::int64_t remote_tile_factor = 8;

template <class T>
std::string encode(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T decode(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// Ranks may read different copies of the study, or run different builds.
std::string fingerprint(const Layout& layout) {
  Digest digest;
  for (const Field& field : layout.fields) digest.add(field.name);
  return digest
      .add(text("{} {}/{} {}", identity_of(layout), layout.shard.index, layout.shard.count,
                WEIGHTSCAPE_VERSION))
      .hex();
}

class RemoteLedger final : public Ledger {
 public:
  RemoteLedger(const Job& job, Link& link, Control& control) : job_(job), link_(link), control_(control) {}

  std::optional<Range> take(const Demand& demand) override {
    Demand remote = demand;
    if (!job_.one_at_a_time) remote.items = std::min(demand.items * remote_tile_factor, demand.most);
    const std::scoped_lock one_request(mutex_);
    link_.send(0, Link::Tag::take, encode(remote));
    const auto range = decode<Range>(link_.wait(Link::Tag::range).bytes);
    return range.count > 0 ? std::optional(range) : std::nullopt;
  }

  void give(Range range, Tile tile) override {
    std::string bytes = encode(range);
    for (const Field& field : job_.layout.fields) {
      const std::span<const std::byte> values = bytes_of(tile.at(field.name));
      bytes.append(reinterpret_cast<const char*>(values.data()), values.size());
    }
    link_.send(0, Link::Tag::give, bytes);
  }

  void checkpoint() override {
    if (link_.poll(Link::Tag::stop)) control_.stop = true;
    if (job_.snapshot && job_.snapshot->take_change())
      link_.send(0, Link::Tag::snapshot, job_.snapshot->serialise());
  }

  [[nodiscard]] std::int64_t done() const override { return 0; }

 private:
  const Job& job_;
  Link& link_;
  Control& control_;
  std::mutex mutex_;
};

// The real ledger, for workers that share the job with other ranks.
class SharedLedger final : public Ledger {
 public:
  SharedLedger(Ledger& ledger, int ranks) : ledger_(ledger), ranks_(ranks) {}

  std::optional<Range> take(const Demand& demand) override {
    Demand shared = demand;
    shared.workers *= ranks_;
    return ledger_.take(shared);
  }
  void give(Range range, Tile tile) override { ledger_.give(range, std::move(tile)); }
  void checkpoint() override { ledger_.checkpoint(); }
  [[nodiscard]] std::int64_t done() const override { return ledger_.done(); }

 private:
  Ledger& ledger_;
  int ranks_;
};

void accept_tile(const Layout& layout, Ledger& ledger, std::string_view bytes) {
  const auto range = decode<Range>(bytes);
  bytes.remove_prefix(sizeof range);
  Tile tile;
  for (const Field& field : layout.fields) {
    const std::span<std::byte> values =
        bytes_of(tile[field.name] = make_column(field.type, range.count * layout.extent(field.inner)));
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(values.data()), values.size()));
  }
  ledger.give(range, std::move(tile));
}

// Answers until every rank has left, whatever goes wrong, or they would wait for ever.
void serve(const Job& job, Ledger& ledger, Link& link, Control& control) {
  std::exception_ptr failure;
  for (int present = link.ranks() - 1; present > 0;) {
    const Link::Message message = link.wait();
    Range next;
    try {
      if (message.tag == Link::Tag::take && !control.stopping())
        next = ledger.take(decode<Demand>(message.bytes)).value_or(Range{});
      if (message.tag == Link::Tag::give) accept_tile(job.layout, ledger, message.bytes);
      if (message.tag == Link::Tag::snapshot) job.snapshot->absorb(message.bytes);
      if (message.tag >= Link::Tag::leave) --present;
      if (message.tag == Link::Tag::leave_stopped) control.stop = true;
      if (message.tag == Link::Tag::leave_failed)
        throw std::runtime_error(text("rank {}: {}", message.from, message.bytes));
    } catch (...) {
      if (!failure) failure = std::current_exception();
      control.stop = true;
    }
    if (message.tag == Link::Tag::take) link.send(message.from, Link::Tag::range, encode(next));
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

Leader::~Leader() {
  for (int rank = 1; rank < link_.ranks() && !started_; ++rank) link_.send(rank, Link::Tag::start);
}

void Leader::run(const Job& job, Ledger& ledger, const Devices& devices, Control& control) {
  if (!link_.binding_advice().empty()) control.note(link_.binding_advice());
  if (job.sequential) {
    control.note("the parts of this job depend on each other, so rank 0 runs it alone");
    return run_job(job, ledger, devices, control);
  }
  started_ = true;
  const std::string start = fingerprint(job.layout) + (job.snapshot ? job.snapshot->serialise() : "");
  for (int rank = 1; rank < link_.ranks(); ++rank) link_.send(rank, Link::Tag::start, start);
  SharedLedger shared(ledger, link_.ranks());
  std::future<void> server = std::async(std::launch::async, [&] { serve(job, shared, link_, control); });
  bool told_to_stop = false;
  const auto others_finished = [&](Clock::duration patience) {
    for (int rank = 1; control.stopping() && !told_to_stop && rank < link_.ranks(); ++rank)
      link_.send(rank, Link::Tag::stop);
    told_to_stop = control.stopping();
    return server.wait_for(patience) == std::future_status::ready;
  };
  try {
    run_job(job, shared, devices, control, others_finished);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): another rank's fault may be the cause
  }
  server.get();
  if (ledger.done() < job.layout.items()) throw Stopped("stopped early");
}

void follow(const Job& job, Link& link, const DeviceRequest& request, Control& control) {
  const std::string start = link.wait(Link::Tag::start).bytes;
  if (start.empty()) return;
  Link::Tag farewell = Link::Tag::leave;
  std::string cause;
  try {
    const std::string own = fingerprint(job.layout);
    if (!start.starts_with(own))
      throw std::runtime_error("its study, inputs, options or version differ from rank 0's");
    if (job.snapshot) job.snapshot->absorb(start.substr(own.size()));
    RemoteLedger ledger(job, link, control);
    run_job(job, ledger, open_devices(request, job.workload(), control), control);
  } catch (const Stopped&) {
    farewell = Link::Tag::leave_stopped;
  } catch (const std::exception& failure) {
    farewell = Link::Tag::leave_failed;
    cause = failure.what();
  }
  link.send(0, farewell, cause);
}

}  // namespace weightscape

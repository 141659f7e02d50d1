#include "host/file/hdf5.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <numeric>
#include <utility>

#include "host/error.hpp"

namespace weightscape {

class Hdf5File::Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): it stands for the id
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

namespace {

// How netCDF marks a dimension without coordinates.
constexpr std::string_view hidden_scale = "This is a netCDF dimension but not a netCDF variable.";

void silence_library() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  errno = 0;
}

// HDF5's locks fail on some cluster file systems, and let a reader stop a job. The caller closes it.
hid_t access_without_locks() {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, false);
  return access;
}

int descriptor_of(hid_t file) {
  void* descriptor = nullptr;
  return H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor) < 0 ? -1 : *static_cast<int*>(descriptor);
}

// HDF5 crashes at exit on a file that it could not close, as on a full disk. So whatever it has yet to write
// to a draft that is given up goes to memory instead.
void divert_writes(hid_t file) {
  const int descriptor = descriptor_of(file);
  if (descriptor < 0) return;
  const int sink = memfd_create("abandoned draft", MFD_CLOEXEC);
  dup2(sink, descriptor);
  close(sink);
  H5Fflush(file, H5F_SCOPE_LOCAL);  // after one that failed, its cache cannot be closed until another has run
}

bool is_character(hid_t stored) {
  return H5Tget_class(stored) == H5T_STRING && H5Tis_variable_str(stored) == 0 && H5Tget_size(stored) == 1;
}

// The caller closes it.
hid_t memory_type(Type type) {
  if (type != Type::text) {
    const std::array numbers{H5T_NATIVE_DOUBLE, H5T_NATIVE_INT64, H5T_NATIVE_INT32, H5T_NATIVE_INT16,
                             H5T_NATIVE_UINT8};
    return H5Tcopy(numbers.at(static_cast<std::size_t>(type)));
  }
  const hid_t string = H5Tcopy(H5T_C_S1);
  H5Tset_size(string, H5T_VARIABLE);
  H5Tset_cset(string, H5T_CSET_UTF8);
  return string;
}

// For a dataset's values. HDF5 does not convert between bytes and characters. The caller closes it.
hid_t transfer_type(hid_t data, Type type) {
  const hid_t stored = H5Dget_type(data);
  if (type == Type::uint8 && is_character(stored)) return stored;
  H5Tclose(stored);
  return memory_type(type);
}

// The narrowest of ours that holds it.
Type type_of(hid_t stored) {
  if (is_character(stored)) return Type::uint8;
  if (H5Tget_class(stored) == H5T_STRING) return Type::text;
  if (H5Tget_class(stored) != H5T_INTEGER) return Type::float64;
  const std::size_t size = H5Tget_size(stored);
  if (H5Tget_sign(stored) == H5T_SGN_NONE) return size == 1 ? Type::uint8 : Type::int64;
  if (size <= 2) return Type::int16;
  return size == 4 ? Type::int32 : Type::int64;
}

std::vector<hsize_t> extents(hid_t space) {
  std::vector<hsize_t> sizes(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  return sizes;
}

std::int64_t count_of(const Column& column) {
  return std::visit([](const auto& values) { return std::ssize(values); }, column);
}

// Calls use(buffer) with the values as HDF5 takes them.
template <class Use>
herr_t with_buffer(const Column& values, const Use& use) {
  const Names* words = std::get_if<Names>(&values);
  if (words == nullptr) return use(bytes_of(values).data());
  std::vector<const char*> pointers;
  for (const std::string& word : *words) pointers.push_back(word.c_str());
  return use(static_cast<const void*>(pointers.data()));
}

// Calls fill(buffer) to read the values.
template <class Fill>
herr_t fill_buffer(Column& values, const Fill& fill) {
  Names* words = std::get_if<Names>(&values);
  if (words == nullptr) return fill(bytes_of(values).data());
  std::vector<char*> pointers(words->size());
  const herr_t result = fill(static_cast<void*>(pointers.data()));
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    if (pointers[i] != nullptr) (*words)[i] = pointers[i];
    H5free_memory(pointers[i]);
  }
  return result;
}

// About a megabyte of whole rows, so that writing in storage order fills one chunk after another.
std::vector<hsize_t> chunk_shape(std::vector<hsize_t> shape) {
  hsize_t room = 1U << 17U;
  for (std::size_t d = shape.size(); d-- > 0;) {
    shape[d] = std::clamp<hsize_t>(room, 1, shape[d]);
    room /= shape[d];
  }
  return shape;
}

}  // namespace

void skip_hdf5_cleanup_at_exit() { H5dont_atexit(); }

Hdf5ErrorHandlerGuard::Hdf5ErrorHandlerGuard() : restore_([] {}) {
  H5E_auto2_t handler = nullptr;
  void* data = nullptr;
  if (H5Eget_auto2(H5E_DEFAULT, &handler, &data) >= 0)
    restore_ = [handler, data] { H5Eset_auto2(H5E_DEFAULT, handler, data); };
}

Hdf5File::Hdf5File(std::string name, bool writing) : name_(std::move(name)), writing_(writing) {
  silence_library();
}

template <class Result>
Result Hdf5File::checked(Result result, std::string_view subject) const {
  if (result >= 0) return result;
  if (writing_) {
    const std::string cause = errno == 0 ? "HDF5 refused" : std::strerror(errno);
    if (file_) divert_writes(*file_);
    throw std::runtime_error(text("{}: cannot write {}: {}", name_, subject, cause));
  }
  refuse("{}: cannot read {}. The file is damaged, or not the kind that is needed here.", name_, subject);
}

bool Hdf5File::is_hdf5(const std::filesystem::path& path) {
  silence_library();
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && H5Fis_hdf5(path.c_str()) > 0;
}

Hdf5File Hdf5File::open(const std::filesystem::path& path) {
  Hdf5File file(path.string(), false);
  // Opening a pipe would wait for its writer.
  if (std::error_code error; !std::filesystem::is_fifo(path, error) && !std::ifstream(path))
    refuse("{}: cannot be read: {}.", file.name_, std::strerror(errno));
  if (!is_hdf5(path)) refuse("{}: this is not an HDF5 file.", file.name_);
  // Within a process, HDF5 joins all openings of a file by one driver, and refuses any that differ about
  // locks. The logging driver, which logs nothing here, is the default one under another name. So it keeps
  // ours apart from a calling program's.
  const Handle access(access_without_locks());
  H5Pset_fapl_log(access, nullptr, 0, 0);
  file.file_ = std::make_shared<Handle>(file.checked(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access), "it"));
  return file;
}

Hdf5File Hdf5File::create(const std::filesystem::path& path, const std::filesystem::path& shown) {
  Hdf5File file(shown.string(), true);
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  const Handle access(access_without_locks());
  H5Pset_fapl_sec2(access);
  H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  H5Pset_obj_track_times(creation, false);
  // The 1.8 format has checksums on its metadata, and no flag that a killed writer could leave set.
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  const hid_t created = file.checked(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access), "the file");
  file.file_.reset(new Handle(created), [](const Handle* handle) {
    if (*handle >= 0) divert_writes(*handle);
    delete handle;
  });
  return file;
}

void Hdf5File::close() {
  checked(H5Fflush(*file_, H5F_SCOPE_LOCAL), "the file");
  checked(::close(dup(descriptor_of(*file_))), "the file");  // NFS tells of a full disk only at a close
  checked(H5Fclose(file_->release()), "the file");
}

Hdf5File::Handle Hdf5File::open_dataset(const std::string& dataset) const {
  return Handle(checked(H5Dopen2(*file_, dataset.c_str(), H5P_DEFAULT), text("dataset '{}'", dataset)));
}

Names Hdf5File::datasets() const {
  Names names;
  const auto collect = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/, void* found) {
    static_cast<Names*>(found)->emplace_back(name);
    return 0;
  };
  if (H5Literate(*file_, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, collect, &names) <
      0) {  // other programs keep no order
    checked(H5Literate(*file_, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names), "its list of datasets");
  }
  return names;
}

bool Hdf5File::has(const std::string& dataset) const {
  return H5Lexists(*file_, dataset.c_str(), H5P_DEFAULT) > 0;
}

DatasetInfo Hdf5File::info(const std::string& dataset) const {
  const Handle data = open_dataset(dataset);
  const Handle stored(H5Dget_type(data));
  const std::vector<hsize_t> shape = extents(Handle(H5Dget_space(data)));
  DatasetInfo info{type_of(stored), Shape(shape.begin(), shape.end()), {}, H5DSis_scale(data) > 0, {}};
  const auto collect = [](hid_t /*data*/, unsigned /*dimension*/, hid_t scale, void* found) {
    std::array<char, 1024> name{};
    H5DSget_scale_name(scale, name.data(), name.size());
    const bool hidden = std::string_view(name.data()).starts_with(hidden_scale);
    if (hidden) H5Iget_name(scale, name.data(), name.size());  // a path, from the root
    static_cast<Names*>(found)->emplace_back(name.data() + (hidden ? 1 : 0));
    return 1;
  };
  for (unsigned d = 0; d < shape.size() && !info.is_scale; ++d)
    H5DSiterate_scales(data, d, nullptr, collect, &info.dimensions);
  const haddr_t offset = H5Dget_offset(data);
  if (offset != HADDR_UNDEF && H5Tequal(stored, Handle(transfer_type(data, info.type))) > 0)
    info.offset = static_cast<std::int64_t>(offset);
  return info;
}

Attributes Hdf5File::attributes(const std::string& object) const {
  Names names;
  const auto collect = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* found) {
    static_cast<Names*>(found)->emplace_back(name);
    return 0;
  };
  checked(H5Aiterate_by_name(*file_, object.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names,
                             H5P_DEFAULT),
          "its attributes");
  Attributes found;
  for (const std::string& name : names) {
    const std::string subject = text("attribute '{}'", name);
    const Handle attribute(
        checked(H5Aopen_by_name(*file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT), subject));
    const Handle stored(H5Aget_type(attribute));
    const H5T_class_t kind = H5Tget_class(stored);
    const bool is_text = H5Tis_variable_str(stored) > 0;
    if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1 ||
        !(is_text || kind == H5T_INTEGER || kind == H5T_FLOAT))
      continue;
    const Type type = kind == H5T_INTEGER ? Type::int64 : type_of(stored);
    const Handle wanted(is_text ? H5Tcopy(stored) : memory_type(type));
    Column value = make_column(type, 1);
    checked(fill_buffer(value, [&](void* buffer) { return H5Aread(attribute, wanted, buffer); }), subject);
    if (type == Type::text) found[name] = std::get<Names>(value)[0];
    if (type == Type::int64) found[name] = std::get<std::vector<std::int64_t>>(value)[0];
    if (type == Type::float64) found[name] = std::get<std::vector<double>>(value)[0];
  }
  return found;
}

// A run of values in storage order is a few boxes: each time, the largest that starts where the last ended.
Hdf5File::Handle Hdf5File::select(const Handle& dataset, Range range) const {
  Handle space(H5Dget_space(dataset));
  const std::vector<hsize_t> shape = extents(space);
  if (range.first + range.count > H5Sget_simple_extent_npoints(space))
    checked(-1, "past the end of a dataset");
  if (shape.empty()) return space;
  H5Sselect_none(space);
  for (hsize_t first = range.first, left = range.count; left > 0;) {
    std::vector<hsize_t> start(shape.size());
    std::vector<hsize_t> count(shape.size(), 1);
    hsize_t size = 1;
    bool growing = true;
    hsize_t rest = first;
    for (std::size_t d = shape.size(); d-- > 0; rest /= shape[d]) {
      start[d] = rest % shape[d];
      if (growing) count[d] = std::max<hsize_t>(1, std::min(shape[d] - start[d], left / size));
      size *= count[d];
      growing = growing && count[d] == shape[d];
    }
    checked(H5Sselect_hyperslab(space, H5S_SELECT_OR, start.data(), nullptr, count.data(), nullptr),
            "part of a dataset");
    first += size;
    left -= size;
  }
  return space;
}

Column Hdf5File::read_values(const std::string& dataset, Type type, Range range) const {
  const Handle data = open_dataset(dataset);
  const Handle part = select(data, range);
  Column values = make_column(type, range.count);
  if (range.count == 0) return values;
  const auto count = static_cast<hsize_t>(range.count);
  const Handle line(H5Screate_simple(1, &count, nullptr));
  const Handle wanted(transfer_type(data, type));
  checked(fill_buffer(values,
                      [&](void* buffer) { return H5Dread(data, wanted, line, part, H5P_DEFAULT, buffer); }),
          text("dataset '{}'", dataset));
  return values;
}

void Hdf5File::write(const std::string& dataset, std::int64_t first, const Column& values) const {
  const auto count = static_cast<hsize_t>(count_of(values));
  if (count == 0) return;
  const Handle data = open_dataset(dataset);
  const Handle part = select(data, {first, count_of(values)});
  const Handle line(H5Screate_simple(1, &count, nullptr));
  const Handle type(transfer_type(data, static_cast<Type>(values.index())));
  checked(
      with_buffer(values,
                  [&](const void* buffer) { return H5Dwrite(data, type, line, part, H5P_DEFAULT, buffer); }),
      dataset);
  checked(H5Dflush(data), dataset);  // or a failure would come when it closes, and be lost
}

void Hdf5File::write_attribute(const std::string& object, const std::string& name, const Column& values,
                               bool scalar) const {
  const auto count = static_cast<hsize_t>(count_of(values));
  const Handle space(scalar ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, nullptr));
  const Handle type(memory_type(static_cast<Type>(values.index())));
  const Handle attribute(checked(H5Acreate_by_name(*file_, object.c_str(), name.c_str(), type, space,
                                                   H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                                 name));
  checked(with_buffer(values, [&](const void* buffer) { return H5Awrite(attribute, type, buffer); }), name);
}

void Hdf5File::set_attribute(const std::string& object, const std::string& name,
                             const Attribute& value) const {
  write_attribute(object, name, std::visit([](const auto& one) { return Column(std::vector{one}); }, value),
                  true);
}

void Hdf5File::set_attribute(const std::string& object, const std::string& name, const Column& values) const {
  write_attribute(object, name, values, false);
}

void Hdf5File::add_dataset(const std::string& dataset, Type type, const Shape& shape, Packing packing,
                           bool characters) const {
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const auto rank = static_cast<int>(sizes.size());
  const Handle space(H5Screate_simple(rank, sizes.data(), nullptr));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(creation, false);
  if (packing == Packing::compressed && rank > 0 && !std::ranges::contains(shape, 0)) {
    H5Pset_chunk(creation, rank, chunk_shape(sizes).data());
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, 4);
  } else if (type != Type::text) {
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  }
  const Handle stored(characters ? H5Tcopy(H5T_C_S1) : memory_type(type));
  const Handle data(checked(
      H5Dcreate2(*file_, dataset.c_str(), stored, space, H5P_DEFAULT, creation, H5P_DEFAULT), dataset));
}

void Hdf5File::make_scale(const std::string& dataset, bool shown) const {
  const std::string name = shown ? dataset : std::string(hidden_scale);
  checked(H5DSset_scale(open_dataset(dataset), name.c_str()), dataset);
}

void Hdf5File::attach_scales(const std::string& dataset, const Names& scales) const {
  const Handle data = open_dataset(dataset);
  for (unsigned d = 0; d < scales.size(); ++d)
    checked(H5DSattach_scale(data, open_dataset(scales[d]), d), dataset);
}

}  // namespace weightscape

#include "sandbox/snapshot.h"

#include <gtest/gtest.h>

#include <format>

#include "sandbox/errors.h"
#include "sandbox/folder_shelf.h"
#include "sandbox/test_support.h"

namespace mantlet::sandbox {
namespace {

namespace fs = std::filesystem;

class Snapshots : public ::testing::Test {
 protected:
  bool take(std::uint64_t max_bytes = 100 << 20) {
    const bool is_faithful =
        snapshot.take_files(first.folder, first.folder.list(), max_bytes, shelf);
    snapshot.write(shelf);
    shelf.sync();
    shelf.keep_only(snapshot.chunks());
    return is_faithful;
  }

  void restore(const Shelf& from) const {
    Snapshot::read(from, snapshot.manifest).restore_files(second.folder, from);
  }

  TestFolder first;
  TestFolder second;
  TestFolder state;
  FolderShelf shelf{state.at("one")};
  Snapshot snapshot;
};

TEST_F(Snapshots, FilesComeBackAsTheyWere) {
  const std::string large = std::string(9 << 20, 'x') + "end";
  fs::create_directories(first.at("a/empty"));
  first.write("a/\xFF name", large);
  first.write("script", "");
  fs::permissions(first.at("script"), fs::perms::owner_all);
  fs::create_symlink("/nowhere", first.at("link"));
  ASSERT_TRUE(take());

  restore(shelf);
  EXPECT_EQ(second.read("a/\xFF name"), large);
  EXPECT_TRUE(fs::is_directory(second.at("a/empty")));
  EXPECT_EQ(fs::read_symlink(second.at("link")), "/nowhere");
  EXPECT_EQ(fs::status(second.at("script")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::last_write_time(second.at("script")), fs::last_write_time(first.at("script")));
}

TEST_F(Snapshots, AForkOutlivesWhatItWasTakenFrom) {
  first.write("file", "kept");
  take();
  FolderShelf other(state.at("two"));
  EXPECT_EQ(other.adopt("one", snapshot.manifest), snapshot.manifest);
  shelf.remove();
  restore(other);
  EXPECT_EQ(second.read("file"), "kept");
}

TEST_F(Snapshots, OnlyWhatIsStillNeededStays) {
  for (const char* text : {"one", "two", "three"}) {
    first.write("file", text);
    EXPECT_FALSE(snapshot.has_files_of(first.folder.list()));
    take();
    EXPECT_TRUE(snapshot.has_files_of(first.folder.list()));
    // The file's chunk and the manifest's.
    EXPECT_EQ(std::distance(fs::directory_iterator(state.at("one")), {}), 2);
  }
}

TEST_F(Snapshots, OnlyTheLatestOwnerOfASharedFolderDeletes) {
  first.write("file", "kept");
  take();
  shelf.take_over();
  FolderShelf successor(state.at("one"));
  successor.take_over();
  shelf.keep_only({});
  EXPECT_FALSE(successor.lacks(snapshot.manifest));
  successor.keep_only({});
  EXPECT_TRUE(successor.lacks(snapshot.manifest));
}

TEST_F(Snapshots, AFileThatChangesMeanwhileIsNoticed) {
  first.write("file", "one");
  const Listing listing = first.folder.list();
  first.write("file", "two");
  EXPECT_FALSE(snapshot.take_files(first.folder, listing, 1 << 20, shelf));
  EXPECT_TRUE(take());
}

TEST_F(Snapshots, ASparseFileBeyondTheDiskIsNamedAndNotRead) {
  first.write("small", "kept");
  first.write("sparse", "");
  fs::resize_file(first.at("sparse"), 1ULL << 40);
  take();
  EXPECT_EQ(Snapshot::read(shelf, snapshot.manifest).lost_files,
            std::vector<std::string>{"sparse"});
  EXPECT_EQ(snapshot.files.size(), 1U);
}

TEST_F(Snapshots, FilesCountInWholePagesSoThatAllThatIsSavedFitsAgain) {
  first.write("a", std::string(4097, 'x'));
  first.write("b", "x");
  take(8192);
  EXPECT_EQ(snapshot.lost_files, std::vector<std::string>{"b"});
  take(8192 + 4096);
  EXPECT_TRUE(snapshot.lost_files.empty());
}

TEST_F(Snapshots, DamageIsRefused) {
  first.write("file", "contents");
  take();
  const std::string chunk = "one/" + snapshot.files.at("file").contents.front();
  state.write(chunk, "Contents");
  EXPECT_EQ(code_of([&] { restore(shelf); }), kDamaged);
  fs::remove(state.at(chunk));
  EXPECT_EQ(code_of([&] { restore(shelf); }), kDamaged);
  EXPECT_TRUE(second.folder.list().entries.empty());
}

TEST_F(Snapshots, AManifestWithABadTimeOrAChunkOutsideItsShelfIsDamaged) {
  const auto code_for = [&](std::string_view time, std::string_view chunk) {
    Shelf::Writer writer(shelf);
    writer.write(std::format(R"({{"version":1,"revision":1,"executions":1,"variables":[],
      "variablesAfter":1,"lostVariables":[],"lostFiles":[],"files":[{{"path":"YQ==","mode":33188,
      "size":1,"modifiedAtNs":"{}","target":"","chunks":["{}"]}}]}})",
                             time, chunk));
    const Blob manifest = std::move(writer).finish();
    return code_of([&] { Snapshot::read(shelf, manifest); });
  };
  EXPECT_EQ(code_for("1", "ab"), "no error");
  EXPECT_EQ(code_for("99999999999999999999", "ab"), kDamaged);
  EXPECT_EQ(code_for("1x", "ab"), kDamaged);
  EXPECT_EQ(code_for("1", "../ab"), kDamaged);
  EXPECT_EQ(code_for("1", "/ab"), kDamaged);
}

// Users have manifests like this one. Never edit it.
TEST_F(Snapshots, VersionOneIsRead) {
  Shelf::Writer contents(shelf);
  contents.write("abc");
  std::move(contents).finish();
  Shelf::Writer writer(shelf);
  writer.write(R"({"version":1,"revision":3,"executions":2,"variables":[],"variablesAfter":2,
    "lostVariables":["g"],"lostFiles":[],"files":[{"path":"YS50eHQ=","mode":33188,"size":3,
    "modifiedAtNs":"1000000000","target":"",
    "chunks":["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"]}]})");
  snapshot.manifest = std::move(writer).finish();
  restore(shelf);
  EXPECT_EQ(second.read("a.txt"), "abc");
  EXPECT_EQ(Snapshot::read(shelf, snapshot.manifest).lost_variables, std::vector<std::string>{"g"});
}

}  // namespace
}  // namespace mantlet::sandbox

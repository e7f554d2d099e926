#pragma once

namespace mantlet::guest {

// A place as QuickJS reports it: both count from 1, columns count code points, and lines end at \n.
struct Position {
  int line;
  int column;

  bool operator==(const Position&) const = default;
};

}  // namespace mantlet::guest

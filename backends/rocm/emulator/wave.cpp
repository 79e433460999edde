#include "backends/rocm/emulator/wave.h"

#include <algorithm>

namespace gemmbench::rocm::emulator {

const Lanes& Wave::read(const Operand& x, int dword, Lanes& room) const {
  const Lanes* lanes = &room;
  if (x.kind == Operand::Kind::vector) {
    lanes = &v[x.index + dword];
  } else {
    room.fill(static_cast<uint32_t>(scalar(x) >> (32 * dword)));
  }
  if (x.width < 32) {
    const int above = 32 - x.width - x.shift;
    const int below = 32 - x.width;
    const uint32_t keep = x.sign_extend ? ~0U : ~0U >> below;
    std::ranges::transform(*lanes, room.begin(), [=](uint32_t bits) {
      return (static_cast<int32_t>(bits << above) >> below) & keep;
    });
    lanes = &room;
  }
  if ((x.negate || x.absolute) && dword == x.sign_bit / 32) {
    const uint32_t clear = static_cast<uint32_t>(x.absolute) << x.sign_bit % 32;
    const uint32_t flip = static_cast<uint32_t>(x.negate) << x.sign_bit % 32;
    std::ranges::transform(*lanes, room.begin(),
                           [=](uint32_t bits) { return (bits & ~clear) ^ flip; });
    lanes = &room;
  }
  return *lanes;
}

const Lanes& Wave::read_mask(const Operand& x, Lanes& room) const {
  const uint64_t mask = scalar(x);
  for (int first = 0; first < size; first += 32) {
    const auto half = static_cast<uint32_t>(mask >> first);
    for (int lane = 0; lane < 32; ++lane) {
      room[first + lane] = half >> lane & 1;
    }
  }
  return room;
}

void Wave::write(const Operand& x, int dword, const Lanes& values) {
  Lanes& target = v[x.index + dword];
  if (x.width == 32 && active() == ~uint64_t{0} >> (64 - size)) {
    target = values;
    return;
  }
  const int shift = x.shift;
  const uint32_t field = ~0U >> (32 - x.width) << shift;
  const uint32_t kept = x.preserve ? ~field : 0;
  for (int first = 0; first < size; first += 32) {
    const uint32_t half = s[exec + first / 32];
    for (int lane = 0; lane < 32; ++lane) {
      const uint32_t old = target[first + lane];
      const uint32_t chosen = 0 - (half >> lane & 1);
      target[first + lane] =
          (old & (kept | ~chosen)) | (values[first + lane] << shift & field & chosen);
    }
  }
}

void Wave::write_mask(const Operand& x, const Lanes& bits) {
  uint64_t mask = 0;
  for (int first = 0; first < size; first += 32) {
    uint32_t half = 0;
    for (int lane = 0; lane < 32; ++lane) {
      half |= bits[first + lane] << lane;
    }
    mask |= uint64_t{half} << first;
  }
  set_scalar(x, mask & active());
}

}  // namespace gemmbench::rocm::emulator

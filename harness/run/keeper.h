#pragma once

namespace gemmbench {

/// Forks, and returns in the child. The parent stays as its keeper: it closes `channel`, leaves the
/// process group, and waits. When the child ends, it kills all that the child has started, even
/// daemons that killing the group would miss, and then ends the way the child did.
void split_off_keeper(int channel);

}  // namespace gemmbench

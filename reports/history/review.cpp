#include "reports/history/review.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "harness/gemm/outcome.h"
#include "reports/job.h"

namespace gemmbench {
namespace {

constexpr double two_days_s = 2 * 86400;

/// Where and on what a series ran once.
struct Sighting {
  size_t run = 0;
  size_t setup = 0;
};

/// The two nights between which something changed.
struct Onset {
  Sighting before;
  Sighting after;
};

struct Track {
  Track() {
    std::ranges::transform(measures, std::back_inserter(detectors),
                           [](const Measure& m) { return Detector(m); });
  }

  int64_t nights = 0;
  size_t first_run = 0;
  bool has_one_host = true;
  Sighting last;
  double longest_gap_s = 0;
  Status status = Status::pass;
  Status previous_status = Status::pass;
  bool expected = false;
  bool should_pass = false;  ///< it has passed, and nobody has accepted a failure since
  bool retired = false;      ///< its absence has been accepted
  Onset status_onset;
  std::vector<Detector> detectors;
  std::array<Onset, measure_count> onsets;
  std::array<bool, measure_count> measured{};  ///< in its last run
};

std::string describe(const StoredRun& run) {
  const std::string day = run.date.substr(0, 10);
  return run.commit.empty() ? day : fmt::format("{} ({})", day, run.commit.substr(0, 12));
}

class Reviewer {
 public:
  Review run(History& history, const PointVisitor& visit) {
    history.scan(review_.index, [&](size_t run, std::span<const Point> points) {
      tracks_.resize(index().series.size());
      run_seconds_.push_back(unix_seconds(index().runs[run].date));
      newest_of_job_[index().runs[run].job] = run;
      newest_on_host_[{index().runs[run].job, index().runs[run].host}] = run;
      for (const Point& point : points) {
        const std::array<Level, measure_count> levels = observe(run, point);
        if (visit) {
          visit(run, point, levels);
        }
      }
      apply_acceptances(index().runs[run].id);
    });
    conclude();
    return std::move(review_);
  }

 private:
  const Index& index() const { return review_.index; }

  std::array<Level, measure_count> observe(size_t run, const Point& point) {
    Track& track = tracks_[point.series];
    const Sighting now{run, point.setup};
    const Onset onset{track.nights == 0 ? now : track.last, now};
    const Status status =
        leaves_unchecked(track.status, point.status) ? track.status : point.status;
    track.first_run = track.nights == 0 ? run : track.first_run;
    track.has_one_host =
        track.has_one_host && index().runs[onset.before.run].host == index().runs[run].host;
    track.previous_status = track.nights == 0 ? status : track.status;
    if (track.nights == 0 || is_good(status) != is_good(track.status)) {
      track.status_onset = onset;
    }
    track.longest_gap_s =
        std::max(track.longest_gap_s, run_seconds_[run] - run_seconds_[onset.before.run]);
    track.status = status;
    track.expected = point.expected;
    track.should_pass = track.should_pass || is_good(status);
    track.retired = false;
    track.last = now;
    ++track.nights;

    std::array<Level, measure_count> levels{};
    for (size_t i = 0; i < measure_count; ++i) {
      Detector& detector = track.detectors[i];
      // What a failed compile cost says nothing of what a whole one costs.
      if (!std::isnan(point.figures[i]) && is_good(point.status)) {
        track.onsets[i] = detector.nights() == 0 ? onset : track.onsets[i];
        detector.observe(point.figures[i], i == kernel_time ? point.controls : Controls{});
        levels[i] = detector.level();
      }
      track.measured[i] = !std::isnan(point.figures[i]);
    }
    return levels;
  }

  void apply_acceptances(int64_t run_id) {
    for (const Acceptance& accepted : index().acceptances) {
      if (accepted.run_id != run_id) {
        continue;
      }
      Track& track = tracks_.at(accepted.series);
      track.should_pass = track.should_pass && accepted.subject != "status";
      track.retired = track.retired || accepted.subject == "presence";
      for (size_t i = 0; i < measure_count; ++i) {
        if (accepted.subject == measures[i].column) {
          track.detectors[i].accept();
        }
      }
    }
  }

  std::string cause_of(const Onset& onset) const {
    const StoredSetup& before = index().setups[onset.before.setup];
    const StoredSetup& after = index().setups[onset.after.setup];
    std::vector<std::string> changes;
    const auto compare = [&](std::string_view what, const std::string& old,
                             const std::string& now) {
      if (old != now) {
        changes.push_back(old.empty() || now.empty() ? std::string(what)
                                                     : fmt::format("{} {} -> {}", what, old, now));
      }
    };
    compare("kernel", before.kernel, after.kernel);
    compare("binary", before.binary_hash.substr(0, 8), after.binary_hash.substr(0, 8));
    compare("library", before.kernel_version, after.kernel_version);
    compare("compiler", before.compiler_version, after.compiler_version);
    compare("driver", before.driver_version, after.driver_version);
    const StoredRun& old_run = index().runs[onset.before.run];
    const StoredRun& new_run = index().runs[onset.after.run];
    compare("machine", old_run.host, new_run.host);
    compare("processor", old_run.cpu, new_run.cpu);
    compare("commit", old_run.commit.substr(0, 12), new_run.commit.substr(0, 12));
    if (changes.empty()) {
      return onset.before.run == onset.after.run ? "" : "nothing on record";
    }
    return fmt::format("{}", fmt::join(changes, "; "));
  }

  void report(size_t series, Level level, std::string_view subject, std::string change,
              const Onset& onset) {
    review_.findings.push_back({level, index().series[series].name, index().series[series].device,
                                std::string(subject), std::move(change),
                                describe(index().runs[onset.after.run]), cause_of(onset), series,
                                onset.after.run, tracks_[series].last.run});
  }

  void report_status(size_t series) {
    const Track& track = tracks_[series];
    const std::string_view status = to_string(track.status);
    if (is_good(track.status) && !is_good(track.previous_status)) {
      report(series, Level::improved, "status",
             fmt::format("{} -> {}", to_string(track.previous_status), status), track.status_onset);
    } else if (!is_good(track.status) && track.should_pass && !track.expected) {
      report(series, Level::alert, "status", fmt::format("no longer passes: {}", status),
             track.status_onset);
    } else if (is_failure(track.status) && !track.expected &&
               (track.nights == 1 || track.previous_status != track.status)) {
      report(series, Level::normal, "status", fmt::format("now {}", status),
             {track.last, track.last});
    }
  }

  void report_measures(size_t series) {
    const Track& track = tracks_[series];
    for (size_t i = 0; i < measure_count && is_good(track.status); ++i) {
      const Detector& detector = track.detectors[i];
      if (detector.level() == Level::alert ||
          (detector.level() != Level::normal && track.measured[i])) {
        const double noise = i == kernel_time ? detector.noise().value_or(0) : 0;
        report(series, detector.level(), measures[i].column,
               fmt::format("{} {}{}", measures[i].label,
                           measures[i].format_change(detector.baseline(), detector.latest()),
                           noise > noisy_above ? fmt::format("; noisy, {:.0f}%", 100 * noise) : ""),
               track.onsets[i]);
      }
    }
  }

  /// The first run that should have had the series and has not, if there is one: the next of its
  /// own job or, once a regular series is long overdue, the newest of any.
  std::optional<size_t> missed_run(const Track& track) const {
    const auto& runs = index().runs;
    const std::string& job = runs[track.last.run].job;
    if (newest_of_job_.at(job) != track.last.run) {
      return std::ranges::find(runs.begin() + static_cast<ptrdiff_t>(track.last.run) + 1,
                               runs.end(), job, &StoredRun::job) -
             runs.begin();
    }
    return is_regular(track) && is_overdue(track) ? std::optional(runs.size() - 1) : std::nullopt;
  }

  static bool is_regular(const Track& track) {
    return track.nights >= 3 && track.longest_gap_s > two_days_s / 4;
  }

  bool is_overdue(const Track& track) const {
    return run_seconds_.back() - run_seconds_[track.last.run] >
           std::max(two_days_s, 2 * track.longest_gap_s);
  }

  /// Whether `other`, the same case on another device, is only another machine's run of the job.
  bool runs_beside(size_t series, size_t other) const {
    const Track& track = tracks_[series];
    const StoredRun& last = index().runs[track.last.run];
    return index().series[other].mode <= index().series[series].mode &&
           newest_on_host_.at({last.job, last.host}) == track.last.run && !is_overdue(track);
  }

  /// `successor` is the same case on another device, if that has run since.
  void report_absence(size_t series, size_t missed, std::optional<size_t> successor) {
    const Track& track = tracks_[series];
    const StoredSeries& old = index().series[series];
    // A machine that ran beside another has not moved there: it has stopped.
    if (!successor || (is_regular(track) && track.has_one_host &&
                       tracks_[*successor].first_run < track.last.run &&
                       index().series[*successor].mode <= old.mode)) {
      report(series, Level::alert, "presence", "vanished",
             {track.last, {missed, track.last.setup}});
      return;
    }
    const StoredSeries& now = index().series[*successor];
    const Onset onset{track.last, {missed, tracks_[*successor].last.setup}};
    if (now.mode > old.mode) {
      report(series, Level::alert, "presence",
             fmt::format("fell back from {} to {}", to_string(old.mode), to_string(now.mode)),
             onset);
    } else if (missed == tracks_[*successor].last.run) {
      report(series, Level::normal, "presence",
             "moved to " + (now.device == old.device ? now.name : now.device), onset);
    }
  }

  void conclude() {
    std::unordered_multimap<std::string_view, size_t> same_case;
    for (size_t series = 0; series < tracks_.size(); ++series) {
      same_case.emplace(index().series[series].key_on_any_device, series);
    }
    std::set<size_t> latest;
    review_.noise.resize(tracks_.size());
    review_.series_count =
        std::ranges::count_if(tracks_, [](const Track& track) { return track.nights > 0; });
    for (size_t series = 0; series < tracks_.size(); ++series) {
      const Track& track = tracks_[series];
      if (track.nights == 0 || track.retired) {
        continue;
      }
      if (const auto missed = missed_run(track)) {
        const auto [first, end] = same_case.equal_range(index().series[series].key_on_any_device);
        // Another job's device is no successor: the two have run side by side.
        const auto rank = [&](const auto& entry) {
          const Sighting& seen = tracks_[entry.second].last;
          return index().runs[seen.run].job == index().runs[track.last.run].job ? seen.run : 0;
        };
        const size_t newest = std::ranges::max_element(first, end, {}, rank)->second;
        const auto successor =
            tracks_[newest].last.run > track.last.run ? std::optional(newest) : std::nullopt;
        if (!successor || !runs_beside(series, *successor)) {
          report_absence(series, *missed, successor);
          continue;
        }
      }
      latest.insert(track.last.run);
      review_.noise[series] = track.detectors[kernel_time].noise();
      report_status(series);
      report_measures(series);
    }
    review_.latest_runs.assign(latest.begin(), latest.end());
  }

  Review review_;
  std::vector<Track> tracks_;
  std::vector<double> run_seconds_;
  std::map<std::string, size_t> newest_of_job_;
  std::map<std::pair<std::string, std::string>, size_t> newest_on_host_;
};

}  // namespace

Review review(History& history, const PointVisitor& visit) {
  return Reviewer().run(history, visit);
}

std::string describe(const Review& review) {
  const Index& index = review.index;
  std::string text = fmt::format("{} series in {} run{}; the newest is of {}.", review.series_count,
                                 index.runs.size(), index.runs.size() == 1 ? "" : "s",
                                 describe(index.runs.back()));
  const auto noisy = std::ranges::count_if(
      review.noise, [](std::optional<double> noise) { return noise > noisy_above; });
  if (noisy > 0) {
    text += fmt::format(
        " In {} the time varies by over {:.0f}% between runs, so a small slowdown may go unseen.",
        noisy, 100 * noisy_above);
  }
  return text;
}

}  // namespace gemmbench

#include "reports/history/detector.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace gemmbench {
namespace {

constexpr size_t baseline_nights = 30;
constexpr size_t least_baseline_nights = 5;
constexpr int nights_to_alert = 3;
constexpr double sigmas = 2;

double median_of_last(std::span<const double> values, size_t count) {
  Baseline recent;
  for (const double value : values.last(std::min(count, values.size()))) {
    recent.add(value);
  }
  return recent.median();
}

/// How much slower than usual a control finds the machine, if by over `least_sigmas` of its noise.
/// Dividing by a control that is within its noise would only add that noise to the kernel's.
double observe_control(Baseline& usual, double seconds, double least_sigmas) {
  if (std::isnan(seconds)) {
    return 0;
  }
  const double scaled = std::log(seconds);
  const double slowdown = usual.size() >= least_baseline_nights ? scaled - usual.median() : 0;
  const bool is_slow = slowdown > 0 && slowdown > least_sigmas * usual.sigma();
  usual.add(scaled);
  return is_slow ? slowdown : 0;
}

}  // namespace

void Baseline::add(double value) {
  if (in_order_.size() == baseline_nights) {
    sorted_.erase(std::ranges::lower_bound(sorted_, in_order_.front()));
    in_order_.erase(in_order_.begin());
  }
  in_order_.push_back(value);
  sorted_.insert(std::ranges::upper_bound(sorted_, value), value);
}

void Baseline::shift(double by) {
  for (std::vector<double>* values : {&in_order_, &sorted_}) {
    std::ranges::for_each(*values, [by](double& value) { value += by; });
  }
}

double Baseline::median() const {
  return (sorted_[(size() - 1) / 2] + sorted_[size() / 2]) / 2;
}

double Baseline::sigma() const {
  constexpr double sigma_per_deviation = 1.4826;
  // The nearest half of sorted values is a run of neighbours: the narrowest that the median
  // centres.
  const double centre = median();
  const size_t half = size() / 2;
  double deviation = INFINITY;
  for (size_t first = 0; first + half < size(); ++first) {
    deviation =
        std::min(deviation, std::max(centre - sorted_[first], sorted_[first + half] - centre));
  }
  return sigma_per_deviation * deviation;
}

std::optional<double> Detector::noise() const {
  return values_.size() >= least_baseline_nights ? std::optional(values_.sigma()) : std::nullopt;
}

double Detector::threshold() const {
  if (values_.size() < least_baseline_nights) {
    return measure_->gross;
  }
  // A short baseline may be narrow by luck.
  const double doubt =
      std::sqrt(static_cast<double>(baseline_nights) / static_cast<double>(values_.size()));
  return doubt * std::max(measure_->floor, sigmas * values_.sigma());
}

/// The baseline follows every gain but no loss, so that small losses add up to an alert.
void Detector::observe_exact() {
  reference_ = values_.size() == 0 ? latest_ : std::min(reference_, latest_);
  values_.add(latest_);
  if (latest_ - reference_ > measure_->floor) {
    held_.push_back(latest_);
    level_ = Level::alert;
  } else {
    held_.clear();
    level_ = Level::normal;
  }
}

void Detector::hold(double change) {
  held_.push_back(latest_);
  nights_back_ = 0;
  const bool gross = change > measure_->gross && change > 2 * threshold();
  has_alerted_ = has_alerted_ || ++nights_past_ >= nights_to_alert || gross;
  level_ = has_alerted_ ? Level::alert : Level::suspect;
}

void Detector::release() {
  // Suspects that came to nothing were noise, and belong in its estimate.
  for (size_t i = has_alerted_ ? held_.size() - nights_back_ : 0; i < held_.size(); ++i) {
    values_.add(held_[i]);
  }
  held_.clear();
  nights_past_ = nights_back_ = 0;
  has_alerted_ = false;
  level_ = Level::normal;
}

/// One night within the threshold may be luck, so a change has ended only after two.
void Detector::observe_back(double change) {
  held_.push_back(latest_);
  const bool near_alert = has_alerted_ && change > (median_of_last(held_, 5) - reference_) / 2 &&
                          change > measure_->floor;
  nights_back_ = near_alert ? 0 : nights_back_ + 1;
  // A night that is plainly normal breaks the count of slow ones.
  nights_past_ = latest_ - reference_ < threshold() / 2 ? 0 : nights_past_;
  level_ = near_alert ? Level::alert : (has_alerted_ ? Level::suspect : Level::normal);
  if (nights_back_ == 2) {
    release();
  }
}

void Detector::observe(double value, Controls controls) {
  latest_ = measure_->to_scale(value);
  if (measure_->is_exact()) {
    observe_exact();
    return;
  }
  reference_ = values_.size() == 0 ? latest_ : values_.median();
  const double raw_change = latest_ - reference_;
  const double change =
      raw_change - std::max(observe_control(own_controls_, controls.own_s, sigmas),
                            observe_control(other_controls_, controls.other_s, sigmas + 1));
  const bool is_past = std::abs(raw_change) > measure_->floor &&
                       std::abs(value - baseline()) > measure_->least_difference &&
                       std::abs(raw_change) > threshold();
  if (is_past && change > threshold()) {
    hold(change);
    return;
  }
  if (!held_.empty()) {
    observe_back(change);
    return;
  }
  values_.add(latest_);
  level_ = is_past && raw_change < 0 ? Level::improved : Level::normal;
}

void Detector::accept() {
  if (held_.empty()) {
    return;
  }
  // The old values still say how noisy the series is.
  const double normal = measure_->is_exact() ? latest_ : median_of_last(held_, 5);
  values_.shift(normal - reference_);
  reference_ = normal;
  held_.clear();
  nights_back_ = 0;
  release();
}

}  // namespace gemmbench

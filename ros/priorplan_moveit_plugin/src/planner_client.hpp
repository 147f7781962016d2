// The conversation with arm_planner. Every wait in it ends at a deadline, or on request.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <stdexcept>
#include <string>

#include <rclcpp/rclcpp.hpp>
#include <std_msgs/msg/u_int64.hpp>

#include "packing.hpp"

namespace priorplan
{
using Seconds = std::chrono::duration<double>;
using Deadline = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

// Why there is no reply. `code` is one of moveit_msgs::msg::MoveItErrorCodes.
struct NoReply : std::runtime_error
{
  NoReply(int code, const std::string& cause) : std::runtime_error(cause), code(code)
  {
  }
  int code;
};

struct ClientSettings
{
  std::string service;
  Seconds reply_margin;
  Seconds preparation_time;
  std::uint32_t seed;
};

// May be used from several threads, whose requests take turns.
class PlannerClient
{
public:
  PlannerClient(const rclcpp::Node::SharedPtr& node, ClientSettings settings, PackedRobot robot);

  const PackedRobot& robot() const
  {
    return robot_;
  }

  // Returns the node's reply, or throws NoReply. Another thread may set `terminated`.
  Service::Response::SharedPtr plan(const PackedProblem& problem, Seconds allowed, const std::atomic_bool& terminated);

private:
  Service::Response::SharedPtr exchange(const Service::Request::SharedPtr& request, Deadline deadline,
                                        const std::atomic_bool& terminated);
  void attach(const std::vector<std::uint64_t>& missing, const PackedProblem& problem) const;
  void throwIfEnded(const std::atomic_bool& terminated, Deadline deadline, int code, const char* cause) const;

  const ClientSettings settings_;
  const PackedRobot robot_;
  const rclcpp::Context::SharedPtr context_;
  // The host's executor may be waiting for this very plan, so replies go to an executor of our own.
  const rclcpp::CallbackGroup::SharedPtr callbacks_;
  rclcpp::executors::SingleThreadedExecutor executor_;
  const rclcpp::Client<Service>::SharedPtr client_;
  const rclcpp::Publisher<std_msgs::msg::UInt64>::SharedPtr cancellations_;
  std::timed_mutex turn_;
  std::uint64_t last_id_;
};
}  // namespace priorplan

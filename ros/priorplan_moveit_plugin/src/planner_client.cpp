#include "planner_client.hpp"

#include <random>

#include <moveit_msgs/msg/move_it_error_codes.hpp>

namespace priorplan
{
namespace
{
using Codes = moveit_msgs::msg::MoveItErrorCodes;

constexpr std::chrono::milliseconds POLL_PERIOD(10);
// One to learn what the node lacks, one to send it, and one in case the node restarted in between.
constexpr int MAX_EXCHANGES = 3;

rclcpp::ExecutorOptions optionsIn(const rclcpp::Context::SharedPtr& context)
{
  rclcpp::ExecutorOptions options;
  options.context = context;
  return options;
}
}  // namespace

PlannerClient::PlannerClient(const rclcpp::Node::SharedPtr& node, ClientSettings settings, PackedRobot robot)
  : settings_(std::move(settings))
  , robot_(std::move(robot))
  , context_(node->get_node_base_interface()->get_context())
  , callbacks_(node->create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive, false))
  , executor_(optionsIn(context_))
  , client_(node->create_client<Service>(settings_.service, rclcpp::ServicesQoS(), callbacks_))
  , cancellations_(node->create_publisher<std_msgs::msg::UInt64>(client_->get_service_name() + std::string("/cancel"), 10))
  , last_id_(std::uint64_t{ std::random_device()() } << 32)  // apart from the ids of other clients
{
  executor_.add_callback_group(callbacks_, node->get_node_base_interface());
}

Service::Response::SharedPtr PlannerClient::plan(const PackedProblem& problem, Seconds allowed,
                                                 const std::atomic_bool& terminated)
{
  const Deadline due = std::chrono::steady_clock::now() + allowed;
  std::unique_lock lock(turn_, std::defer_lock);
  while (!lock.try_lock_for(POLL_PERIOD))
    throwIfEnded(terminated, due, Codes::TIMED_OUT, "was busy with earlier requests for all of the allowed time");
  while (!client_->wait_for_service(POLL_PERIOD))
    throwIfEnded(terminated, due, Codes::COMMUNICATION_FAILURE,
                 "is not there; start it with `ros2 run priorplan arm_planner`, in MoveIt's namespace");

  problem.request->id = ++last_id_;
  problem.request->seed = settings_.seed;
  Deadline deadline = due + settings_.reply_margin;
  for (int count = 0; count < MAX_EXCHANGES; ++count)
  {
    const auto reply = exchange(problem.request, deadline, terminated);
    if (reply->missing.empty())
      return reply;
    attach(reply->missing, problem);
    deadline = due + settings_.reply_margin + settings_.preparation_time;
  }
  throw NoReply(Codes::COMMUNICATION_FAILURE, "arm_planner keeps asking for the same meshes; are two of them running?");
}

Service::Response::SharedPtr PlannerClient::exchange(const Service::Request::SharedPtr& request, Deadline deadline,
                                                     const std::atomic_bool& terminated)
{
  auto reply = client_->async_send_request(request);
  try
  {
    while (executor_.spin_until_future_complete(reply, POLL_PERIOD) != rclcpp::FutureReturnCode::SUCCESS)
    {
      throwIfEnded(terminated, deadline, Codes::TIMED_OUT, "did not answer in time; it is dead, or busy");
      if (!client_->service_is_ready())
        throw NoReply(Codes::COMMUNICATION_FAILURE, "arm_planner went away before it answered");
    }
  }
  catch (const NoReply&)
  {
    client_->remove_pending_request(reply);
    cancellations_->publish(std_msgs::msg::UInt64().set__data(request->id));
    throw;
  }
  return reply.get();
}

void PlannerClient::attach(const std::vector<std::uint64_t>& missing, const PackedProblem& problem) const
{
  Service::Request& request = *problem.request;
  request.robot.clear();
  request.geometries.clear();
  for (const std::uint64_t key : missing)
  {
    if (key != robot_.key)
    {
      request.geometries.push_back(problem.geometries.at(key));
      continue;
    }
    request.robot.push_back(robot_.description);
    for (const auto& entry : robot_.geometries)
      request.geometries.push_back(entry.second);
  }
}

void PlannerClient::throwIfEnded(const std::atomic_bool& terminated, Deadline deadline, int code,
                                 const char* cause) const
{
  if (terminated || !context_->is_valid())
    throw NoReply(Codes::PREEMPTED, "the request was terminated");
  if (std::chrono::steady_clock::now() > deadline)
    throw NoReply(code, std::string("arm_planner (") + client_->get_service_name() + ") " + cause);
}
}  // namespace priorplan

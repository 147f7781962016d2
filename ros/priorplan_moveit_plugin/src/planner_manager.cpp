// What MoveIt loads. All planning happens in the node arm_planner.
#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include <moveit/planning_interface/planning_interface.hpp>
#include <moveit/rdf_loader/synchronized_string_parameter.hpp>
#include <moveit/robot_state/conversions.hpp>
#include <pluginlib/class_list_macros.hpp>

#include "packing.hpp"
#include "planner_client.hpp"

namespace priorplan
{
namespace
{
using moveit::core::MoveItErrorCode;
using moveit::core::RobotState;

const std::string NAME = "priorplan";
// For menus. The node decides what it accepts.
const std::vector<std::string> PLANNER_IDS = { "auto", "us", "ls", "lsg", "lsg-s", "lsg-b", "lsg-bs" };

rclcpp::Logger logger()
{
  return rclcpp::get_logger("priorplan_moveit_plugin");
}

template <typename Value>
Value parameter(rclcpp::Node& node, const std::string& name, const Value& fallback)
{
  return node.has_parameter(name) ? node.get_parameter(name).get_value<Value>() :
                                    node.declare_parameter<Value>(name, fallback);
}

robot_trajectory::RobotTrajectoryPtr unpackTrajectory(const Service::Response& reply, RobotState state,
                                                      const std::string& group)
{
  std::vector<int> variables;
  for (const std::string& name : reply.joint_names)
    variables.push_back(state.getRobotModel()->getVariableIndex(name));
  state.zeroVelocities();
  state.zeroAccelerations();
  auto trajectory = std::make_shared<robot_trajectory::RobotTrajectory>(state.getRobotModel(), group);
  for (std::size_t point = 0, value = 0; point < reply.times.size(); ++point)
  {
    for (const int variable : variables)
    {
      state.setVariablePosition(variable, reply.positions.at(value));
      state.setVariableVelocity(variable, reply.velocities.at(value));
      state.setVariableAcceleration(variable, reply.accelerations.at(value));
      ++value;
    }
    trajectory->addSuffixWayPoint(state, point ? reply.times[point] - reply.times[point - 1] : 0.0);
  }
  return trajectory;
}

class PlanningContext : public planning_interface::PlanningContext
{
public:
  PlanningContext(const std::string& group, std::shared_ptr<PlannerClient> client)
    : planning_interface::PlanningContext(NAME, group), client_(std::move(client))
  {
  }

  void solve(planning_interface::MotionPlanResponse& response) override
  {
    const auto began = std::chrono::steady_clock::now();
    response.trajectory.reset();
    try
    {
      ask(response);
    }
    catch (const NoReply& failure)
    {
      response.error_code = MoveItErrorCode(failure.code, failure.what(), NAME);
    }
    catch (const std::exception& error)  // the pipeline would catch it too, but leave its code at SUCCESS
    {
      response.error_code = MoveItErrorCode(MoveItErrorCode::FAILURE, error.what(), NAME);
    }
    response.planning_time = Seconds(std::chrono::steady_clock::now() - began).count();
    if (!response.error_code)  // move_group passes on neither the code nor the message
      RCLCPP_ERROR(logger(), "No plan: %s", response.error_code.message.c_str());
  }

  void solve(planning_interface::MotionPlanDetailedResponse& response) override
  {
    planning_interface::MotionPlanResponse plain;
    solve(plain);
    response.error_code = plain.error_code;
    response.planner_id = plain.planner_id;
    if (!plain.trajectory)
      return;
    response.trajectory = { plain.trajectory };
    response.description = { "plan" };
    response.processing_time = { plain.planning_time };
  }

  bool terminate() override
  {
    terminated_ = true;
    return true;
  }

  void clear() override
  {
    terminated_ = false;
  }

private:
  void ask(planning_interface::MotionPlanResponse& response)
  {
    RobotState start = planning_scene_->getCurrentState();
    const auto& given = request_.start_state;
    if (given.is_diff || !given.joint_state.name.empty() || !given.multi_dof_joint_state.joint_names.empty())
      start = *planning_scene_->getCurrentStateUpdated(given);
    start.update();
    const PackedProblem problem = packProblem(client_->robot(), *planning_scene_, start, request_);
    const auto reply = client_->plan(problem, Seconds(request_.allowed_planning_time), terminated_);
    for (const std::string& note : reply->notes)
      RCLCPP_WARN(logger(), "%s", note.c_str());
    if (reply->success)
      response.trajectory = unpackTrajectory(*reply, start, group_);
    moveit::core::robotStateToRobotStateMsg(start, response.start_state);
    response.planner_id = reply->planner_id;
    response.error_code = MoveItErrorCode(reply->error_code, reply->reason, NAME);
  }

  const std::shared_ptr<PlannerClient> client_;
  std::atomic_bool terminated_{ false };
};
}  // namespace

class PlannerManager : public planning_interface::PlannerManager
{
public:
  bool initialize(const moveit::core::RobotModelConstPtr& model, const rclcpp::Node::SharedPtr& node,
                  const std::string& parameter_namespace) override
  {
    const std::string prefix = parameter_namespace.empty() ? "" : parameter_namespace + ".";
    // The model keeps no XML, so it is read again as MoveIt read it: from a parameter, or else a topic.
    const auto name = parameter<std::string>(*node, prefix + "robot_description", "robot_description");
    const std::string urdf = rdf_loader::SynchronizedStringParameter().loadInitialValue(node, name);
    const std::string srdf = rdf_loader::SynchronizedStringParameter().loadInitialValue(node, name + "_semantic");
    if (urdf.empty() || srdf.empty())
    {
      RCLCPP_ERROR(logger(), "There is no '%s' or no '%s_semantic'; give their name in '%srobot_description'",
                   name.c_str(), name.c_str(), prefix.c_str());
      return false;
    }
    const ClientSettings settings{
      parameter<std::string>(*node, prefix + "service", "plan_for_moveit"),
      Seconds(parameter(*node, prefix + "reply_margin", 1.0)),
      Seconds(parameter(*node, prefix + "preparation_time", 60.0)),
      static_cast<std::uint32_t>(parameter<std::int64_t>(*node, prefix + "seed", 0)),
    };
    client_ = std::make_shared<PlannerClient>(node, settings, packRobot(*model, urdf, srdf));
    return true;
  }

  std::string getDescription() const override
  {
    return NAME;
  }

  void getPlanningAlgorithms(std::vector<std::string>& ids) const override
  {
    ids = PLANNER_IDS;
  }

  bool canServiceRequest(const planning_interface::MotionPlanRequest& request) const override
  {
    return request.planner_id.empty() || std::count(PLANNER_IDS.begin(), PLANNER_IDS.end(), request.planner_id) > 0;
  }

  // Never refuses: without a context, the pipeline would report PLANNING_FAILED whatever the cause.
  planning_interface::PlanningContextPtr getPlanningContext(const planning_scene::PlanningSceneConstPtr& scene,
                                                            const planning_interface::MotionPlanRequest& request,
                                                            moveit_msgs::msg::MoveItErrorCodes& code) const override
  {
    auto context = std::make_shared<PlanningContext>(request.group_name, client_);
    context->setPlanningScene(scene);
    context->setMotionPlanRequest(request);
    code.val = MoveItErrorCode::SUCCESS;
    return context;
  }

private:
  std::shared_ptr<PlannerClient> client_;
};
}  // namespace priorplan

PLUGINLIB_EXPORT_CLASS(priorplan::PlannerManager, planning_interface::PlannerManager)

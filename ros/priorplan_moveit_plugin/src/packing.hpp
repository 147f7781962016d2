// MoveIt's robot, scene and request, as the flat messages that arm_planner reads.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <moveit/planning_interface/planning_request.hpp>
#include <moveit/planning_scene/planning_scene.hpp>
#include <priorplan_msgs/srv/plan_for_move_it.hpp>

namespace priorplan
{
using Service = priorplan_msgs::srv::PlanForMoveIt;

// Meshes and voxels, by a hash of their content. They are sent only if the node lacks them.
using Geometries = std::map<std::uint64_t, priorplan_msgs::msg::ArmGeometry>;

struct PackedRobot
{
  std::uint64_t key = 0;  // a hash of all the rest
  priorplan_msgs::msg::ArmDescription description;
  Geometries geometries;
};

struct PackedProblem
{
  Service::Request::SharedPtr request = std::make_shared<Service::Request>();
  Geometries geometries;
};

PackedRobot packRobot(const moveit::core::RobotModel& model, const std::string& urdf, const std::string& srdf);

// `start` is complete and up to date, and replaces the request's own start state.
PackedProblem packProblem(const PackedRobot& robot, const planning_scene::PlanningScene& scene,
                          const moveit::core::RobotState& start, planning_interface::MotionPlanRequest request);
}  // namespace priorplan

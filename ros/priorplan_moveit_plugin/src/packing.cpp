#include "packing.hpp"

#include <array>
#include <limits>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <geometric_shapes/shapes.h>
#include <octomap/OcTree.h>

namespace priorplan
{
namespace
{
using priorplan_msgs::msg::ArmBodies;
using priorplan_msgs::msg::ArmGeometry;
using RowMajorPose = Eigen::Matrix<double, 4, 4, Eigen::RowMajor>;

template <typename... Arrays>
std::uint64_t contentHash(const Arrays&... arrays)
{
  const auto of = [](const auto& array) {
    const std::string_view bytes(reinterpret_cast<const char*>(array.data()), array.size() * sizeof(array[0]));
    return std::hash<std::string_view>()(bytes);
  };
  return of(std::array{ of(arrays)... });
}

void appendPose(std::vector<double>& values, const Eigen::Isometry3d& pose)
{
  const RowMajorPose matrix = pose.matrix();
  values.insert(values.end(), matrix.data(), matrix.data() + matrix.size());
}

std::uint64_t keep(ArmGeometry geometry, Geometries& geometries)
{
  const std::uint64_t key = geometry.key = contentHash(geometry.values, geometry.triangles);
  geometries.emplace(key, std::move(geometry));
  return key;
}

ArmGeometry triangles(const shapes::Mesh& mesh)
{
  ArmGeometry geometry;
  geometry.values.assign(mesh.vertices, mesh.vertices + 3 * mesh.vertex_count);
  geometry.triangles.assign(mesh.triangles, mesh.triangles + 3 * mesh.triangle_count);
  return geometry;
}

ArmGeometry occupiedLeaves(const octomap::OcTree& tree)
{
  ArmGeometry geometry;
  for (auto leaf = tree.begin_leafs(), end = tree.end_leafs(); leaf != end; ++leaf)
  {
    if (tree.isNodeOccupied(*leaf))
      geometry.values.insert(geometry.values.end(), { leaf.getX(), leaf.getY(), leaf.getZ(), leaf.getSize() });
  }
  return geometry;
}

struct PackedShape
{
  std::uint8_t kind;
  std::array<double, 4> sizes;
  std::uint64_t key;
};

PackedShape packShape(const shapes::Shape& shape, Geometries& geometries)
{
  if (const auto* sphere = dynamic_cast<const shapes::Sphere*>(&shape))
    return { ArmBodies::SPHERE, { sphere->radius }, 0 };
  if (const auto* cylinder = dynamic_cast<const shapes::Cylinder*>(&shape))
    return { ArmBodies::CYLINDER, { cylinder->radius, cylinder->length }, 0 };
  if (const auto* cone = dynamic_cast<const shapes::Cone*>(&shape))
    return { ArmBodies::CONE, { cone->radius, cone->length }, 0 };
  if (const auto* box = dynamic_cast<const shapes::Box*>(&shape))
    return { ArmBodies::BOX, { box->size[0], box->size[1], box->size[2] }, 0 };
  if (const auto* plane = dynamic_cast<const shapes::Plane*>(&shape))
    return { ArmBodies::PLANE, { plane->a, plane->b, plane->c, plane->d }, 0 };
  if (const auto* mesh = dynamic_cast<const shapes::Mesh*>(&shape))
    return { ArmBodies::MESH, {}, keep(triangles(*mesh), geometries) };
  if (const auto* map = dynamic_cast<const shapes::OcTree*>(&shape))
    return { ArmBodies::VOXELS, {}, keep(occupiedLeaves(*map->octree), geometries) };
  throw std::invalid_argument("a shape is of an unknown type");
}

void addBody(ArmBodies& bodies, const std::string& name, const std::vector<shapes::ShapeConstPtr>& parts,
             const EigenSTL::vector_Isometry3d& poses, Geometries& geometries)
{
  for (std::size_t index = 0; index < parts.size(); ++index)
  {
    const PackedShape shape = packShape(*parts[index], geometries);
    bodies.owners.push_back(bodies.names.size());
    bodies.kinds.push_back(shape.kind);
    bodies.sizes.insert(bodies.sizes.end(), shape.sizes.begin(), shape.sizes.end());
    bodies.keys.push_back(shape.key);
    appendPose(bodies.poses, poses[index]);
  }
  bodies.names.push_back(name);
}

void packStart(const moveit::core::RobotState& start, PackedProblem& problem)
{
  Service::Request& packed = *problem.request;
  const moveit::core::RobotModel& model = *start.getRobotModel();
  for (const moveit::core::JointModel* joint : model.getActiveJointModels())
  {
    if (joint->getVariableCount() != 1)
      continue;  // the virtual joint, which the root's pose stands for
    packed.joint_names.push_back(joint->getName());
    packed.positions.push_back(*start.getJointPositions(joint));
  }
  Eigen::Map<RowMajorPose>(packed.root_pose.data()) = start.getGlobalLinkTransform(model.getRootLink()).matrix();

  std::vector<const moveit::core::AttachedBody*> held;
  start.getAttachedBodies(held);
  for (const moveit::core::AttachedBody* body : held)
  {
    addBody(packed.held, body->getName(), body->getShapes(), body->getShapePosesInLinkFrame(), problem.geometries);
    packed.held_by.push_back(body->getAttachedLinkName());
  }
}

// Asks MoveIt about every pair, so that defaults and touch links mean exactly what they mean there.
void packAllowedPairs(const std::vector<std::string>& links, const collision_detection::AllowedCollisionMatrix& matrix,
                      const moveit::core::RobotState& start, Service::Request& packed)
{
  std::vector<std::string> names = links;
  names.insert(names.end(), packed.held.names.begin(), packed.held.names.end());
  const std::size_t carried = names.size();
  names.insert(names.end(), packed.world.names.begin(), packed.world.names.end());

  const auto touches = [&](std::size_t body, std::size_t other) {
    const bool is_held = body >= links.size() && body < carried;
    return is_held && other < carried && start.getAttachedBody(names[body])->getTouchLinks().count(names[other]);
  };
  for (std::uint32_t first = 0; first < carried; ++first)
  {
    for (std::uint32_t second = first + 1; second < names.size(); ++second)
    {
      auto rule = collision_detection::AllowedCollision::NEVER;
      matrix.getAllowedCollision(names[first], names[second], rule);
      // A CONDITIONAL entry is a function, which cannot travel, so its pair is checked.
      if (rule == collision_detection::AllowedCollision::ALWAYS || touches(first, second) || touches(second, first))
        packed.allowed.insert(packed.allowed.end(), { first, second });
    }
  }
}

void packPadding(const planning_scene::PlanningScene& scene, Service::Request& packed)
{
  const collision_detection::CollisionEnv& padded = *scene.getCollisionEnv();
  for (const std::string& link : scene.getRobotModel()->getLinkModelNames())
  {
    const double padding = padded.getLinkPadding(link), scale = padded.getLinkScale(link);
    if (padding == 0.0 && scale == 1.0)
      continue;
    packed.padded_links.push_back(link);
    packed.paddings.push_back(padding);
    packed.scales.push_back(scale);
  }
}

void packFrames(const planning_scene::PlanningScene& scene, const planning_interface::MotionPlanRequest& request,
                Service::Request& packed)
{
  std::set<std::string> frames;
  const auto collect = [&](const moveit_msgs::msg::Constraints& constraints) {
    for (const auto& constraint : constraints.position_constraints)
      frames.insert(constraint.header.frame_id);
    for (const auto& constraint : constraints.orientation_constraints)
      frames.insert(constraint.header.frame_id);
  };
  collect(request.path_constraints);
  for (const auto& goal : request.goal_constraints)
    collect(goal);
  for (const std::string& frame : frames)
  {
    if (!scene.getTransforms().isFixedFrame(frame))
      continue;  // a link, which the node places itself, or an unknown frame, which it refuses
    packed.frame_names.push_back(frame);
    appendPose(packed.frame_poses, scene.getFrameTransform(frame));
  }
}

std::string exactYaml(const planning_interface::MotionPlanRequest& request)
{
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(std::numeric_limits<double>::max_digits10);
  moveit_msgs::msg::to_flow_style_yaml(request, text);
  return text.str();
}
}  // namespace

PackedRobot packRobot(const moveit::core::RobotModel& model, const std::string& urdf, const std::string& srdf)
{
  PackedRobot robot;
  auto& description = robot.description;
  description.urdf = urdf;
  description.srdf = srdf;
  ArmBodies& links = description.links;
  for (const moveit::core::LinkModel* link : model.getLinkModelsWithCollisionGeometry())
    addBody(links, link->getName(), link->getShapes(), link->getCollisionOriginTransforms(), robot.geometries);

  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  for (const moveit::core::JointModel* joint : model.getSingleDOFJointModels())
  {
    const moveit::core::VariableBounds& bounds = joint->getVariableBounds().front();
    const double velocity = std::min(std::abs(bounds.min_velocity_), std::abs(bounds.max_velocity_));
    const double acceleration = std::min(std::abs(bounds.min_acceleration_), std::abs(bounds.max_acceleration_));
    description.joint_names.push_back(joint->getName());
    description.limits.insert(description.limits.end(), { bounds.position_bounded_ ? bounds.min_position_ : none,
                                                          bounds.position_bounded_ ? bounds.max_position_ : none,
                                                          bounds.velocity_bounded_ ? velocity : none,
                                                          bounds.acceleration_bounded_ ? acceleration : none });
  }
  robot.key = contentHash(urdf, srdf, description.limits, links.owners, links.sizes, links.poses, links.keys);
  return robot;
}

PackedProblem packProblem(const PackedRobot& robot, const planning_scene::PlanningScene& scene,
                          const moveit::core::RobotState& start, planning_interface::MotionPlanRequest request)
{
  PackedProblem problem;
  Service::Request& packed = *problem.request;
  packed.robot_key = robot.key;
  request.start_state = moveit_msgs::msg::RobotState();
  packed.request = exactYaml(request);
  packStart(start, problem);
  for (const auto& [name, object] : *scene.getWorld())
    addBody(packed.world, name, object->shapes_, object->global_shape_poses_, problem.geometries);
  packAllowedPairs(robot.description.links.names, scene.getAllowedCollisionMatrix(), start, packed);
  packPadding(scene, packed);
  packFrames(scene, request, packed);
  return problem;
}
}  // namespace priorplan

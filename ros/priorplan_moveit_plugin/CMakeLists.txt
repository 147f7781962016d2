cmake_minimum_required(VERSION 3.20)
project(priorplan_moveit_plugin)

find_package(ament_cmake REQUIRED)
find_package(moveit_ros_planning QUIET)
if(NOT moveit_ros_planning_FOUND)
  message(NOTICE "MoveIt is not installed, so priorplan's MoveIt plugin is not built.")
  ament_package()
  return()
endif()

foreach(dependency moveit_core pluginlib priorplan_msgs rclcpp std_msgs)
  find_package(${dependency} REQUIRED)
endforeach()

# Unoptimised, Eigen would take longer over the scene than the planner takes over the path.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_library(${PROJECT_NAME} SHARED src/packing.cpp src/planner_client.cpp src/planner_manager.cpp)
# Nearly all of the compile time goes into the headers, which the three files share.
set_target_properties(${PROJECT_NAME} PROPERTIES UNITY_BUILD ON)
target_compile_features(${PROJECT_NAME} PRIVATE cxx_std_17)
target_compile_options(${PROJECT_NAME} PRIVATE -Wall -Wextra)
target_link_libraries(${PROJECT_NAME} PRIVATE
  moveit_core::moveit_planning_interface
  moveit_core::moveit_planning_scene
  moveit_ros_planning::moveit_rdf_loader
  pluginlib::pluginlib
  rclcpp::rclcpp
  ${priorplan_msgs_TARGETS}
  ${std_msgs_TARGETS})

pluginlib_export_plugin_description_file(moveit_core plugin.xml)
install(TARGETS ${PROJECT_NAME} LIBRARY DESTINATION lib)
install(DIRECTORY config DESTINATION share/${PROJECT_NAME})
ament_package()

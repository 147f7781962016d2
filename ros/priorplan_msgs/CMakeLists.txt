cmake_minimum_required(VERSION 3.20)
project(priorplan_msgs)

set(DEPENDENCIES
  builtin_interfaces geometry_msgs nav_msgs sensor_msgs shape_msgs std_msgs trajectory_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(dependency ${DEPENDENCIES})
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${DEPENDENCIES})
# Everything else can be built with CMAKE_UNITY_BUILD, which is quicker. These files share static names.
set_target_properties(${PROJECT_NAME}__rosidl_generator_c PROPERTIES UNITY_BUILD OFF)

ament_export_dependencies(rosidl_default_runtime)
ament_package()

<?xml version="1.0"?>
<!-- A wheel-legged robot from its figures, in m, kg, Nm and rad. Copy it, and put in your own. -->
<robot name="own_wheel_leg" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="body" value="${dict(length=0.75, width=0.26, height=0.08, mass=10)}"/>
  <xacro:property name="leg" value="${dict(length=0.22, radius=0.015, mass=0.5, torque=20, rate=6)}"/>
  <xacro:property name="wheel" value="${dict(radius=0.08, width=0.05, mass=0.6, torque=6, rate=20)}"/>
  <xacro:property name="shoulder_spacing" value="0.34"/>  <!-- along the body, between neighbours -->
  <xacro:property name="shoulder_track" value="0.32"/>    <!-- across it, between the legs -->
  <xacro:property name="track" value="0.42"/>             <!-- and between the wheels' centres -->
  <xacro:property name="lidar_xyz" value="0.37 0 0.28"/>  <!-- from the body's centre -->

  <material name="blue"><color rgba="0.12 0.44 0.70 1"/></material>
  <material name="orange"><color rgba="0.88 0.48 0.10 1"/></material>
  <material name="dark"><color rgba="0.15 0.15 0.17 1"/></material>

  <!-- A link of one solid, with the inertia of the box x, y, z around it. -->
  <xacro:macro name="part" params="name mass x y z colour *place *shape">
    <link name="${name}">
      <inertial>
        <xacro:insert_block name="place"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * (y*y + z*z) / 12}" iyy="${mass * (x*x + z*z) / 12}" izz="${mass * (x*x + y*y) / 12}"
                 ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual>
        <xacro:insert_block name="place"/>
        <geometry><xacro:insert_block name="shape"/></geometry>
        <material name="${colour}"/>
      </visual>
      <collision>
        <xacro:insert_block name="place"/>
        <geometry><xacro:insert_block name="shape"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <!-- At angle 0 a leg points straight down; negative is forward. -->
  <xacro:macro name="limb" params="name ahead side lower upper">
    <xacro:part name="${name}_leg" mass="${leg['mass']}" colour="orange"
                x="${2 * leg['radius']}" y="${2 * leg['radius']}" z="${leg['length']}">
      <origin xyz="0 0 ${-leg['length'] / 2}"/>
      <cylinder radius="${leg['radius']}" length="${leg['length']}"/>
    </xacro:part>
    <xacro:part name="${name}_wheel" mass="${wheel['mass']}" colour="dark"
                x="${2 * wheel['radius']}" y="${2 * wheel['radius']}" z="${wheel['width']}">
      <origin rpy="${pi / 2} 0 0"/>
      <cylinder radius="${wheel['radius']}" length="${wheel['width']}"/>
    </xacro:part>
    <joint name="${name}_shoulder" type="revolute">
      <parent link="base_link"/>
      <child link="${name}_leg"/>
      <origin xyz="${ahead * shoulder_spacing} ${side * shoulder_track / 2} 0"/>
      <axis xyz="0 1 0"/>
      <limit lower="${radians(lower)}" upper="${radians(upper)}" effort="${leg['torque']}" velocity="${leg['rate']}"/>
    </joint>
    <joint name="${name}_axle" type="continuous">
      <parent link="${name}_leg"/>
      <child link="${name}_wheel"/>
      <origin xyz="0 ${side * (track - shoulder_track) / 2} ${-leg['length']}"/>
      <axis xyz="0 1 0"/>
      <limit effort="${wheel['torque']}" velocity="${wheel['rate']}"/>
    </joint>
  </xacro:macro>

  <xacro:part name="base_link" mass="${body['mass']}" colour="blue"
              x="${body['length']}" y="${body['width']}" z="${body['height']}">
    <origin xyz="0 0 0"/>
    <box size="${body['length']} ${body['width']} ${body['height']}"/>
  </xacro:part>

  <link name="lidar"/>
  <joint name="lidar_mount" type="fixed">
    <parent link="base_link"/>
    <child link="lidar"/>
    <origin xyz="${lidar_xyz}"/>
  </joint>

  <!-- The legs' ranges are in degrees. -->
  <xacro:limb name="left_front" ahead="1" side="1" lower="-150" upper="50"/>
  <xacro:limb name="left_middle" ahead="0" side="1" lower="-180" upper="180"/>
  <xacro:limb name="left_rear" ahead="-1" side="1" lower="-50" upper="150"/>
  <xacro:limb name="right_front" ahead="1" side="-1" lower="-150" upper="50"/>
  <xacro:limb name="right_middle" ahead="0" side="-1" lower="-180" upper="180"/>
  <xacro:limb name="right_rear" ahead="-1" side="-1" lower="-50" upper="150"/>
</robot>

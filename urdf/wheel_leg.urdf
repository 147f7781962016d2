<?xml version="1.0"?>
<!-- The reference 6x6 wheel-legged robot. A leg at angle 0 points straight down; negative is forward. -->
<robot name="wheel_leg">
  <material name="blue"><color rgba="0.12 0.44 0.70 1"/></material>
  <material name="orange"><color rgba="0.88 0.48 0.10 1"/></material>
  <material name="dark"><color rgba="0.15 0.15 0.17 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="30"/>
      <inertia ixx="0.436" iyy="3.061" izz="3.425" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><box size="1.10 0.40 0.12"/></geometry><material name="blue"/></visual>
    <collision><geometry><box size="1.10 0.40 0.12"/></geometry></collision>
  </link>

  <link name="lidar"/>
  <joint name="lidar_mount" type="fixed">
    <parent link="base_link"/>
    <child link="lidar"/>
    <origin xyz="0.55 0 0.41"/>
  </joint>

  <link name="left_front_leg">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="1.5"/>
      <inertia ixx="0.0114" iyy="0.0114" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry></collision>
  </link>
  <joint name="left_front_shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="left_front_leg"/>
    <origin xyz="0.5 0.25 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.618" upper="0.8727" effort="80" velocity="5.236"/>
  </joint>
  <link name="left_front_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.00888" iyy="0.015625" izz="0.00888" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry><material name="dark"/></visual>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry></collision>
  </link>
  <joint name="left_front_axle" type="continuous">
    <parent link="left_front_leg"/>
    <child link="left_front_wheel"/>
    <origin xyz="0 0.08 -0.30"/>
    <axis xyz="0 1 0"/>
    <limit effort="25" velocity="16"/>
  </joint>

  <link name="left_middle_leg">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="1.5"/>
      <inertia ixx="0.0114" iyy="0.0114" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry></collision>
  </link>
  <joint name="left_middle_shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="left_middle_leg"/>
    <origin xyz="0 0.25 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.1416" upper="3.1416" effort="80" velocity="5.236"/>
  </joint>
  <link name="left_middle_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.00888" iyy="0.015625" izz="0.00888" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry><material name="dark"/></visual>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry></collision>
  </link>
  <joint name="left_middle_axle" type="continuous">
    <parent link="left_middle_leg"/>
    <child link="left_middle_wheel"/>
    <origin xyz="0 0.08 -0.30"/>
    <axis xyz="0 1 0"/>
    <limit effort="25" velocity="16"/>
  </joint>

  <link name="left_rear_leg">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="1.5"/>
      <inertia ixx="0.0114" iyy="0.0114" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry></collision>
  </link>
  <joint name="left_rear_shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="left_rear_leg"/>
    <origin xyz="-0.5 0.25 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.8727" upper="2.618" effort="80" velocity="5.236"/>
  </joint>
  <link name="left_rear_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.00888" iyy="0.015625" izz="0.00888" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry><material name="dark"/></visual>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry></collision>
  </link>
  <joint name="left_rear_axle" type="continuous">
    <parent link="left_rear_leg"/>
    <child link="left_rear_wheel"/>
    <origin xyz="0 0.08 -0.30"/>
    <axis xyz="0 1 0"/>
    <limit effort="25" velocity="16"/>
  </joint>

  <link name="right_front_leg">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="1.5"/>
      <inertia ixx="0.0114" iyy="0.0114" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry></collision>
  </link>
  <joint name="right_front_shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="right_front_leg"/>
    <origin xyz="0.5 -0.25 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.618" upper="0.8727" effort="80" velocity="5.236"/>
  </joint>
  <link name="right_front_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.00888" iyy="0.015625" izz="0.00888" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry><material name="dark"/></visual>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry></collision>
  </link>
  <joint name="right_front_axle" type="continuous">
    <parent link="right_front_leg"/>
    <child link="right_front_wheel"/>
    <origin xyz="0 -0.08 -0.30"/>
    <axis xyz="0 1 0"/>
    <limit effort="25" velocity="16"/>
  </joint>

  <link name="right_middle_leg">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="1.5"/>
      <inertia ixx="0.0114" iyy="0.0114" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry></collision>
  </link>
  <joint name="right_middle_shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="right_middle_leg"/>
    <origin xyz="0 -0.25 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.1416" upper="3.1416" effort="80" velocity="5.236"/>
  </joint>
  <link name="right_middle_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.00888" iyy="0.015625" izz="0.00888" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry><material name="dark"/></visual>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry></collision>
  </link>
  <joint name="right_middle_axle" type="continuous">
    <parent link="right_middle_leg"/>
    <child link="right_middle_wheel"/>
    <origin xyz="0 -0.08 -0.30"/>
    <axis xyz="0 1 0"/>
    <limit effort="25" velocity="16"/>
  </joint>

  <link name="right_rear_leg">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="1.5"/>
      <inertia ixx="0.0114" iyy="0.0114" izz="0.0003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 -0.15"/><geometry><cylinder radius="0.02" length="0.30"/></geometry></collision>
  </link>
  <joint name="right_rear_shoulder" type="revolute">
    <parent link="base_link"/>
    <child link="right_rear_leg"/>
    <origin xyz="-0.5 -0.25 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.8727" upper="2.618" effort="80" velocity="5.236"/>
  </joint>
  <link name="right_rear_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.00888" iyy="0.015625" izz="0.00888" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry><material name="dark"/></visual>
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.125" length="0.08"/></geometry></collision>
  </link>
  <joint name="right_rear_axle" type="continuous">
    <parent link="right_rear_leg"/>
    <child link="right_rear_wheel"/>
    <origin xyz="0 -0.08 -0.30"/>
    <axis xyz="0 1 0"/>
    <limit effort="25" velocity="16"/>
  </joint>
</robot>

<?xml version="1.0"?>
<!-- The default arm. Kinematics, names and limits are those that Franka publishes for the Panda. The link
     shapes are our own and only resemble it: for a real Panda, plan with its own URDF. -->
<robot name="panda">
  <material name="white"><color rgba="0.93 0.93 0.95 1"/></material>
  <material name="grey"><color rgba="0.3 0.32 0.36 1"/></material>

  <link name="panda_link0">
    <collision>
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.07" length="0.14"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.075 0 0.045"/>
      <geometry><box size="0.15 0.14 0.09"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.07" length="0.14"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="-0.075 0 0.045"/>
      <geometry><box size="0.15 0.14 0.09"/></geometry>
      <material name="grey"/>
    </visual>
  </link>
  <link name="panda_link1">
    <collision>
      <origin xyz="0 0 -0.095"/>
      <geometry><cylinder radius="0.055" length="0.19"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.06 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.055" length="0.12"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 -0.095"/>
      <geometry><cylinder radius="0.055" length="0.19"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.06 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.055" length="0.12"/></geometry>
      <material name="grey"/>
    </visual>
  </link>
  <link name="panda_link2">
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.055" length="0.12"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.097 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.055" length="0.194"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.055" length="0.12"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 -0.097 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.055" length="0.194"/></geometry>
      <material name="white"/>
    </visual>
  </link>
  <link name="panda_link3">
    <collision>
      <origin xyz="0 0 -0.07"/>
      <geometry><cylinder radius="0.055" length="0.1"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0825 0.0525 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.052" length="0.105"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.035 0.02 -0.025"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 -0.07"/>
      <geometry><cylinder radius="0.055" length="0.1"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.0825 0.0525 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.052" length="0.105"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.035 0.02 -0.025"/>
      <geometry><sphere radius="0.05"/></geometry>
      <material name="white"/>
    </visual>
  </link>
  <link name="panda_link4">
    <collision>
      <origin xyz="0 0 0.0525"/>
      <geometry><cylinder radius="0.052" length="0.105"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0825 0.082 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.055" length="0.08"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.047 0.03 0.02"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.0525"/>
      <geometry><cylinder radius="0.052" length="0.105"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.0825 0.082 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.055" length="0.08"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="-0.047 0.03 0.02"/>
      <geometry><sphere radius="0.05"/></geometry>
      <material name="white"/>
    </visual>
  </link>
  <link name="panda_link5">
    <collision>
      <origin xyz="0 0 -0.22"/>
      <geometry><cylinder radius="0.055" length="0.08"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.058 -0.115" rpy="-0.32 0 0"/>
      <geometry><cylinder radius="0.028" length="0.2"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.085 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.05" length="0.07"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 -0.22"/>
      <geometry><cylinder radius="0.055" length="0.08"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0.058 -0.115" rpy="-0.32 0 0"/>
      <geometry><cylinder radius="0.028" length="0.2"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0.085 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.05" length="0.07"/></geometry>
      <material name="grey"/>
    </visual>
  </link>
  <link name="panda_link6">
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.046" length="0.092"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.088 0.0125 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.043" length="0.125"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.046" length="0.092"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.088 0.0125 0" rpy="1.57079632679 0 0"/>
      <geometry><cylinder radius="0.043" length="0.125"/></geometry>
      <material name="white"/>
    </visual>
  </link>
  <link name="panda_link7">
    <collision>
      <origin xyz="0 0 0.0795"/>
      <geometry><cylinder radius="0.043" length="0.055"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.0795"/>
      <geometry><cylinder radius="0.043" length="0.055"/></geometry>
      <material name="grey"/>
    </visual>
  </link>
  <link name="panda_link8"/>
  <link name="panda_hand">
    <collision>
      <origin xyz="0 0 0.033"/>
      <geometry><box size="0.056 0.2 0.066"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.033"/>
      <geometry><box size="0.056 0.2 0.066"/></geometry>
      <material name="white"/>
    </visual>
  </link>
  <link name="panda_hand_tcp"/>
  <link name="panda_leftfinger">
    <collision>
      <origin xyz="0 0.008 0.027"/>
      <geometry><box size="0.02 0.016 0.054"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0.008 0.027"/>
      <geometry><box size="0.02 0.016 0.054"/></geometry>
      <material name="grey"/>
    </visual>
  </link>
  <link name="panda_rightfinger">
    <collision>
      <origin xyz="0 -0.008 0.027"/>
      <geometry><box size="0.02 0.016 0.054"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 -0.008 0.027"/>
      <geometry><box size="0.02 0.016 0.054"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="panda_joint1" type="revolute">
    <parent link="panda_link0"/>
    <child link="panda_link1"/>
    <origin xyz="0 0 0.333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="87"/>
  </joint>
  <joint name="panda_joint2" type="revolute">
    <parent link="panda_link1"/>
    <child link="panda_link2"/>
    <origin xyz="0 0 0" rpy="-1.57079632679 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.7628" upper="1.7628" velocity="2.175" effort="87"/>
  </joint>
  <joint name="panda_joint3" type="revolute">
    <parent link="panda_link2"/>
    <child link="panda_link3"/>
    <origin xyz="0 -0.316 0" rpy="1.57079632679 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" velocity="2.175" effort="87"/>
  </joint>
  <joint name="panda_joint4" type="revolute">
    <parent link="panda_link3"/>
    <child link="panda_link4"/>
    <origin xyz="0.0825 0 0" rpy="1.57079632679 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0718" upper="-0.0698" velocity="2.175" effort="87"/>
  </joint>
  <joint name="panda_joint5" type="revolute">
    <parent link="panda_link4"/>
    <child link="panda_link5"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.57079632679 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12"/>
  </joint>
  <joint name="panda_joint6" type="revolute">
    <parent link="panda_link5"/>
    <child link="panda_link6"/>
    <origin xyz="0 0 0" rpy="1.57079632679 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.0175" upper="3.7525" velocity="2.61" effort="12"/>
  </joint>
  <joint name="panda_joint7" type="revolute">
    <parent link="panda_link6"/>
    <child link="panda_link7"/>
    <origin xyz="0.088 0 0" rpy="1.57079632679 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8973" upper="2.8973" velocity="2.61" effort="12"/>
  </joint>
  <joint name="panda_joint8" type="fixed">
    <parent link="panda_link7"/>
    <child link="panda_link8"/>
    <origin xyz="0 0 0.107" rpy="0 0 0"/>
  </joint>
  <joint name="panda_hand_joint" type="fixed">
    <parent link="panda_link8"/>
    <child link="panda_hand"/>
    <origin xyz="0 0 0" rpy="0 0 -0.785398163397"/>
  </joint>
  <joint name="panda_hand_tcp_joint" type="fixed">
    <parent link="panda_hand"/>
    <child link="panda_hand_tcp"/>
    <origin xyz="0 0 0.1034" rpy="0 0 0"/>
  </joint>
  <joint name="panda_finger_joint1" type="prismatic">
    <parent link="panda_hand"/>
    <child link="panda_leftfinger"/>
    <origin xyz="0 0 0.0584" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" velocity="0.2" effort="20"/>
  </joint>
  <joint name="panda_finger_joint2" type="prismatic">
    <parent link="panda_hand"/>
    <child link="panda_rightfinger"/>
    <origin xyz="0 0 0.0584" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" velocity="0.2" effort="20"/>
    <mimic joint="panda_finger_joint1"/>
  </joint>
</robot>

<library path="priorplan_moveit_plugin">
  <class name="priorplan/BiRRTstar" type="priorplan::PlannerManager"
         base_class_type="planning_interface::PlannerManager">
    <description>BiRRT* with learned samples, whose trajectories are proved free of collision.</description>
  </class>
</library>

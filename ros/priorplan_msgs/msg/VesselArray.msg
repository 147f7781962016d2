# All the other vessels that are known, where they were at the header's time. It replaces the last list.
std_msgs/Header header
Vessel[] vessels

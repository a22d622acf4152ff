-- Builds and drops binary trees, so that nearly all of the time goes to allocation and collection.
-- The live heap and the set of stacks stay the same however many trees are asked for.
-- Usage: lua5.4 trees.lua TREES

local DEPTH = 12

local function build(depth)
  if depth == 0 then
    return {}
  end
  return { build(depth - 1), build(depth - 1) }
end

local function count(tree)
  if not tree[1] then
    return 1
  end
  return 1 + count(tree[1]) + count(tree[2])
end

local long_lived = build(DEPTH + 2)
local nodes = 0
for _ = 1, tonumber(arg[1]) do
  nodes = nodes + count(build(DEPTH))
end
print(nodes + count(long_lived))

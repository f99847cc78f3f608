local MAX_LOST_EPOCHS = 32

-- Notes that tables of an epoch were met, and reports whether that is the first time.
local function meet(lost)
  local met = cmsgpack.unpack(call('HGET', KEYS[COUNTS], 'lost') or '\144')
  for _, known in ipairs(met) do
    if known == lost then return false end
  end
  met[#met + 1] = lost
  if #met > MAX_LOST_EPOCHS then table.remove(met, 1) end
  setCount('lost', cmsgpack.pack(met))
  return true
end

local function recoverFrom(lost)
  if meet(lost) and now >= nextRecovery then
    holdUntil, nextRecovery = max(holdUntil, now + recovery), now + abandonAfter
  end
end

if endedEpoch then meet(endedEpoch) end
-- A node that knew the lost tables need not wait for a ticket to tell of them.
if knownCrowded == 1 and knownEpoch ~= epoch then recoverFrom(knownEpoch) end

local function freeSeats()
  local free = capacity - size[INSIDE] - size[CALLED]
  if free > 0 and now < nextRecovery and recovery > 0 then free = free - sum('restored', min(recovery / 2, MINUTE)) end
  return max(0, free)
end

local function canSeat()
  if gate ~= NORMAL then return gate == RELEASED end
  return freeSeats() > 0 and now >= holdUntil and not early and paceAllows()
end

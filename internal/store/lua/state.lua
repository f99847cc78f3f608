-- What every script on a room's tables begins with: its arguments, the state, and the clock.
-- The scripts mirror package admission, and the reasons for the rules are there.
-- Times are whole microseconds. They must never be joined to a string, which would round them.

local call, pack, unpack = redis.call, struct.pack, struct.unpack
local min, max, floor = math.min, math.max, math.floor

local SECOND, MINUTE, NEVER = 1e6, 6e7, math.huge
local NORMAL, RELEASED, PAUSED, CLOSED = 0, 1, 2, 3

-- Indexes of KEYS. The first five are also the states of a row: each set is scored by its rows' `at`.
local INSIDE, CALLED, PRESENT, AWAY, SPENT = 1, 2, 3, 4, 5
-- These are scored by `since`. READY is the present part of LINE.
local SEATS, LINE, READY = 6, 7, 8
local ROWS, COUNTS, JOINS, OLD_JOINS, VOIDS, STATE = 9, 10, 11, 12, 13, 14

local rules, source = ARGV[1], ARGV[3]
-- Only tests give the time. The known epoch is the one that the node last saw.
local clock, knownEpoch, knownCrowded = unpack('<ddB', ARGV[2])
local ownClock = clock == 0
if ownClock then
  local time = call('TIME')
  clock = time[1] * SECOND + time[2]
end

-- One string, since a call costs more than decoding does. The epoch is first: sync.lua changes it.
local STATE_FORMAT = '<ddddddddddddddddddddddddddddddd'
local epoch, now, skew, clearedAt, expiryResumes, lastRemoval = clock, 0, 0, 0, 0, 0
local holdUntil, lastCheckIn, nextRecovery, joinsTurnAt, tokensTaken, tokensAsOf = 0, 0, 0, 0, 0, 0
local flowIdle, flowAsOf, seatSeconds, stays, departures, waiterSeconds = 0, 0, 0, 0, 0, 0
local saturatedUntil, leasedAt, lastVoid = 0, 0, 0
-- By state. No row's `at` is before `earliest`, so most calls need not look for what is due.
local size, earliest = {0, 0, 0, 0, 0}, {NEVER, NEVER, NEVER, NEVER, NEVER}

local function dropRows()
  call('UNLINK', KEYS[INSIDE], KEYS[CALLED], KEYS[PRESENT], KEYS[AWAY], KEYS[SPENT], KEYS[SEATS], KEYS[LINE], KEYS[READY],
    KEYS[ROWS], KEYS[COUNTS], KEYS[JOINS], KEYS[OLD_JOINS], KEYS[VOIDS])
end

local stored = call('GET', KEYS[STATE])
if stored and #stored > 8 then
  local rest
  epoch, now, skew, clearedAt, expiryResumes, lastRemoval,
    holdUntil, lastCheckIn, nextRecovery, joinsTurnAt, tokensTaken, tokensAsOf,
    flowIdle, flowAsOf, seatSeconds, stays, departures, waiterSeconds, saturatedUntil, leasedAt, lastVoid,
    size[1], size[2], size[3], size[4], size[5], earliest[1], earliest[2], earliest[3], earliest[4], earliest[5],
    rest = unpack(STATE_FORMAT, stored)
  -- A node that has yet to hear of a live change must not act against it.
  if unpack('<d', rules) < unpack('<d', stored, rest) then rules = stored:sub(rest) end
else
  dropRows()
end
-- What sync.lua leaves of tables that were emptied on purpose.
local endedEpoch = stored and #stored == 8 and unpack('<d', stored)

local _, capacity, surge, admissionRate, idleTimeout, round, turnValidity, abandonAfter,
  queueLimit, joinsPerIP, cookielessSeats, recovery, gate, rulesClearedAt,
  maxSession, opensAt, queueOpensAt = unpack('<ddddddddddddddddd', rules)
clearedAt = max(clearedAt, rulesClearedAt)

if ownClock then
  -- If the clock is set back, or a replica's is behind, time goes on from where it was.
  skew = max(skew, now - clock, clearedAt + 1 - clock)
  clock = clock + skew
  -- Nodes call ten times a second, so this was an outage. Their touches must come before any expiry.
  if now > 0 and clock - now > 2 * SECOND then expiryResumes = clock + 3 * SECOND end
end
now = max(now, clock)
local early = queueOpensAt <= now and now < opensAt and gate ~= RELEASED

local KEY_LIFE = '86400'
-- Whether a key may have been made, which then has no expiry.
local keyMade = false

local function saveState()
  call('SET', KEYS[STATE], pack(STATE_FORMAT, epoch, now, skew, clearedAt, expiryResumes, lastRemoval,
    holdUntil, lastCheckIn, nextRecovery, joinsTurnAt, tokensTaken, tokensAsOf,
    flowIdle, flowAsOf, seatSeconds, stays, departures, waiterSeconds, saturatedUntil, leasedAt, lastVoid,
    size[1], size[2], size[3], size[4], size[5], earliest[1], earliest[2], earliest[3], earliest[4], earliest[5]) .. rules,
    'EX', KEY_LIFE)
  if keyMade then
    for key = 1, STATE - 1 do call('EXPIRE', KEYS[key], KEY_LIFE) end
  end
end

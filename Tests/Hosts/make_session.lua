-- Makes an Ardour session with Tactus on its one track, and prints the latency that Ardour reads.
-- Arguments: FOLDER RATE FORMAT PLUGIN PROGRAM
local folder, rate, format, plugin_id, program = arg[1], tonumber(arg[2]), arg[3], arg[4], arg[5]

AudioEngine:set_backend("None (Dummy)", "", "")
local session = assert(create_session(folder, "test", rate), "no session")
local last = ARDOUR.PresentationInfo.max_order
local track = session:new_audio_track(2, 2, nil, 1, "Guitar", last, ARDOUR.TrackMode.Normal, false):front()

local processor = ARDOUR.LuaAPI.new_plugin(session, plugin_id, ARDOUR.PluginType[format], "")
assert(not processor:isnil(), "Ardour did not find the plugin")
assert(track:add_processor_by_index(processor, 0, nil, true) == 0, "Ardour did not insert the plugin")
local insert = processor:to_insert()
assert(insert:plugin(0):load_preset(insert:plugin(0):preset_by_label(program)), "no such program")

-- Every case has a latency. Wait until it has arrived and stays.
local latency, steady = 0, 0
for _ = 1, 300 do
    ARDOUR.LuaAPI.usleep(100000)
    local now = insert:signal_latency()
    steady = (now > 0 and now == latency) and steady + 1 or 0
    latency = now
    if steady == 5 then break end
end
print("latency " .. latency)

-- Ardour connects a new track on a thread of its own. Connecting it here too would corrupt its unlocked port lists.
for channel = 0, 1 do
    local master = session:master_out():input():audio(channel):name()
    assert(track:output():audio(channel):connected_to(master), "Ardour did not connect the track")
end

session:save_state("", false, false, false, false, false)
close_session()
